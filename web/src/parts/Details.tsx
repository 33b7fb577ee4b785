import { select, usePage } from "../context";
import { adding, exactly } from "../filterText";
import { useKeys } from "../keys";
import { detailSections } from "../kinds";
import type { Key, Tree } from "../payloads";
import { useAnswer } from "../source";
import { update } from "../state";
import { amount, percent, place, shownName } from "../units";
import { Answered } from "./Answered";
import { Card } from "./Controls";
import { Grid } from "./Grid";
import { SourceLines } from "./SourceLines";

const FILTERS = [
  ["f.focus", "Focus", "Keep only the stacks that it is in"],
  ["f.ignore", "Ignore", "Drop the stacks that it is in"],
  ["f.hide", "Hide", "Charge its cost to its callers"],
];

/** All that is known about one row. */
export function Details({ of }: { of: Key }) {
  const page = usePage();
  const { about, state } = page;
  useKeys([{ keys: ["Escape"], help: "Close the details", run: () => select(null) }]);
  const by = state.get("by") ?? "function";
  const isCalled = about.kind !== "size" && ["function", "name", "line", "zone"].includes(by);
  const pattern = isCalled && /^[^*]+$/.test(of.name) ? exactly(of.name) : of.name;
  const narrow = (key: string) => update({ ...adding(about, state, [[key, pattern]]), zoom: null });
  return (
    <aside class="details" aria-label="Details">
      <h2>
        <span>{shownName(of.name)}</span>
        <button type="button" class="link" aria-label="Close" onClick={() => select(null)}>
          ×
        </button>
      </h2>
      <p class="dim">{place(of)}</p>
      <p class="actions">
        {FILTERS.map(([key, label, help]) => (
          <button key={key} type="button" title={help} onClick={() => narrow(key)}>
            {label}
          </button>
        ))}
      </p>
      {detailSections(page).map((Section) => (
        <Section key={Section.name} of={of} />
      ))}
      {isCalled && <Neighbours name={of.name} way="callers" />}
      {isCalled && <Neighbours name={of.name} way="callees" />}
      {about.has.includes("source") && of.file && <SourceLines of={of} />}
    </aside>
  );
}

function Neighbours({ name, way }: { name: string; way: "callers" | "callees" }) {
  const answer = useAnswer<Tree>(way, [...usePage().state.selection(), ["name", name]]);
  return (
    <Card title={way === "callers" ? "Callers" : "Callees"}>
      <Answered answer={answer}>
        {({ rows, total, unit }) =>
          rows.length < 2 ? (
            <p class="dim">None.</p>
          ) : (
            <Grid
              rows={rows.slice(1)}
              onSelect={select}
              columns={[
                {
                  title: "Total",
                  value: (row) => row.total,
                  show: (row) => amount(row.total, unit),
                  bar: (row) => row.total / total,
                },
                { title: "%", value: (row) => percent(row.total, total) },
                { title: "Name", kind: "name", value: (row) => shownName(row.name) },
              ]}
            />
          )
        }
      </Answered>
    </Card>
  );
}
