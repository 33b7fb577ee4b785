import { usePage } from "../context";
import { useKeys } from "../keys";
import { update } from "../state";
import { PART_NAMES, toPart } from "./parts";

export function PartSwitch() {
  const page = usePage();
  const kinds = page.about.parts.map((part) => part.kind);
  const next = () =>
    update(toPart(page, kinds[(kinds.indexOf(page.about.kind) + 1) % kinds.length]));
  useKeys(kinds.length > 1 ? [{ keys: ["p"], help: "Next part of the recording", run: next }] : []);
  if (kinds.length < 2) return null;
  return (
    <span class="segments parts">
      {kinds.map((kind) => (
        <button
          key={kind}
          type="button"
          title={`--kind ${kind} (p)`}
          aria-pressed={kind === page.about.kind}
          onClick={(event) => {
            update(toPart(page, kind));
            event.currentTarget.blur();
          }}
        >
          {PART_NAMES[kind]}
        </button>
      ))}
    </span>
  );
}
