import { PageContext, select, usePage } from "../context";
import { adding } from "../filterText";
import { useKeys } from "../keys";
import { detailSections } from "../kinds";
import type { Key, Tree } from "../payloads";
import { useAnswer } from "../source";
import { type Pairs, update } from "../state";
import { amount, percent, place, shownName } from "../units";
import { Answered } from "./Answered";
import { Card } from "./Controls";
import { Grid, keyColumns } from "./Grid";
import { SourceLines } from "./SourceLines";

interface Meaning {
  /** The run that it is in, if there are two. */
  side: string | null;
  is_location: boolean;
  is_file: boolean;
  filters: [label: string, key: string, value: string][];
}

/** All that is known about one row. */
export function Details({ of }: { of: Key }) {
  const { about, state } = usePage();
  useKeys([{ keys: ["Escape"], help: "Close the details", run: () => select(null) }]);
  const params: Pairs = state.pick("side", "by", "name", "line", "f.group");
  const { data, error, loading } = useAnswer<Meaning>("row", params);
  return (
    <aside class={`details ${about.has.includes("source") ? "wide" : ""}`} aria-label="Details">
      <h2>
        <span>{shownName(of.name)}</span>
        <button type="button" class="link" aria-label="Close" onClick={() => select(null)}>
          ×
        </button>
      </h2>
      <p class="dim">{place(of)}</p>
      <Answered answer={{ data: loading ? undefined : data, error, loading }}>
        {(meaning) => <Sections of={of} {...meaning} />}
      </Answered>
    </aside>
  );
}

function Sections({ of, side, is_location, is_file, filters }: Meaning & { of: Key }) {
  const page = usePage();
  const { about, state } = page;
  const file = is_file ? of.name : of.file;
  const isCalled = is_location && about.kind !== "size";
  const narrow = (key: string, value: string) =>
    update({ ...adding(about, state, [[key, value]]), zoom: null });
  return (
    <PageContext.Provider
      value={side ? { ...page, isDiff: false, state: state.after({ side }) } : page}
    >
      <p class="actions">
        {filters.map(([label, key, value]) => (
          <button key={key} type="button" onClick={() => narrow(key, value)}>
            {label}
          </button>
        ))}
      </p>
      {page.isDiff && is_location && <p class="dim side">In the whole of the {side} run:</p>}
      {about.has.includes("source") && file && <SourceLines of={{ ...of, file }} />}
      {is_location && detailSections(page).map((Section) => <Section key={Section.name} of={of} />)}
      {isCalled && <Neighbours name={of.name} way="callers" />}
      {isCalled && <Neighbours name={of.name} way="callees" />}
    </PageContext.Provider>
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
                ...keyColumns("Name", rows),
              ]}
            />
          )
        }
      </Answered>
    </Card>
  );
}
