import { commandLine } from "../command";
import { usePage } from "../context";
import { download } from "../download";
import { useKeys } from "../keys";
import { Live } from "../live/Live";
import { update } from "../state";
import { duration } from "../units";
import type { View } from "../views";
import { copy } from "./CopyButton";
import { Help } from "./Help";
import { toast } from "./Toast";

const lastPart = (path: string) => path.replace(/^[^,]*[/\\](?=[^,]+$)/, "");

export function Header({ view }: { view: View }) {
  const page = usePage();
  const { about, state, isDark } = page;
  const copyCommand = () =>
    copy(
      commandLine(page, view.command(page)),
      about.new.inputs.includes("-")
        ? "Put a saved copy of the input in place of the dash."
        : view.caveat?.(page),
    );
  const save = () =>
    download(`${lastPart(about.new.name)}.${view.id}`) ||
    toast("There is nothing to download here.");
  const turnTheme = () => update({ theme: isDark ? "light" : "dark" }, true);
  useKeys([
    { keys: ["y"], help: "Copy as command", run: copyCommand },
    { keys: ["d"], help: "Download the table or picture", run: save },
    { keys: ["t"], help: "Light or dark", run: turnTheme },
  ]);
  const length = about.new.duration ? `, ${duration(about.new.duration)}` : "";
  const sides = [
    ["old", "Old"],
    ["new", "New"],
    [null, "Change"],
  ] as const;
  return (
    <header>
      <span class="brand">proflens</span>
      <h1 title={about.new.name}>
        {about.old && `${lastPart(about.old.name)} → `}
        {lastPart(about.new.name)}
      </h1>
      <span class="dim subtitle">
        {about.parts.length ? about.format : `${about.format} ${about.kind} profile`}
        {about.old ? "s" : length}
      </span>
      {about.problems.length > 0 && (
        <button type="button" class="badge" onClick={() => update({ view: "overview" })}>
          Damaged
        </button>
      )}
      {about.old && (
        <span class="segments">
          {sides.map(([side, label]) => (
            <button
              key={label}
              type="button"
              aria-pressed={state.get("side") === side}
              onClick={() => update({ side, zoom: null, sort: null })}
            >
              {label}
            </button>
          ))}
        </span>
      )}
      <span class="spacer" />
      <Live />
      <button type="button" onClick={copyCommand}>
        Copy as command
      </button>
      <button type="button" onClick={save}>
        Download
      </button>
      <button type="button" onClick={turnTheme}>
        {isDark ? "Light" : "Dark"}
      </button>
      <Help />
    </header>
  );
}
