import { select, selected, usePage } from "../../context";
import { Answered } from "../../parts/Answered";
import { Card } from "../../parts/Controls";
import { Grid, keyColumns } from "../../parts/Grid";
import type { Key } from "../../payloads";
import { useAnswer } from "../../source";
import { change, count, error, number, place, shownName, size } from "../../units";

interface Leak extends Key {
  growth: number;
  error: number | null;
  per_second: number;
  /** Outermost first. A number stands for that many calls. */
  path: ((Key & { repeats: number }) | number)[];
}

interface Report {
  verdict: "growing" | "none" | "inconclusive";
  reason: string;
  advice: string | null;
  rows: Leak[];
  more_rows: number;
  suspects: Leak[];
}

export function Leaks() {
  const { state } = usePage();
  const answer = useAnswer<Report>("heap.leaks", [...state.pick("side"), ...state.filters()]);
  const chosen = selected(state);
  const isChosen = (leak: Leak) => leak.name === chosen?.name && leak.file === chosen.file;
  return (
    <Card title="Leaks">
      <Answered answer={answer}>
        {({ verdict, reason, advice, rows, more_rows, suspects }) => {
          const sites = [...rows, ...suspects];
          return (
            <>
              <p>
                <strong class={`verdict ${verdict}`}>{verdict}</strong> {reason[0].toUpperCase()}
                {reason.slice(1)}.
              </p>
              {advice && <p class={verdict === "none" ? "dim" : ""}>{advice}</p>}
              <Sites title="Function" rows={rows} isChosen={isChosen} />
              {more_rows > 0 && <p class="dim">And {count(more_rows, "smaller site")}.</p>}
              <Sites title="Suspect" rows={suspects} isChosen={isChosen} />
              {sites.length > 0 && <Path of={sites.find(isChosen) ?? sites[0]} />}
            </>
          );
        }}
      </Answered>
    </Card>
  );
}

function Sites(props: { title: string; rows: Leak[]; isChosen: (leak: Leak) => boolean }) {
  const { rows } = props;
  if (!rows.length) return null;
  return (
    <Grid
      rows={rows}
      onSelect={select}
      isSelected={props.isChosen}
      rowClass={() => "leak"}
      columns={[
        {
          title: "Growth",
          value: (row) => change(row.growth, "bytes"),
          bar: (row) => row.growth / rows[0].growth,
        },
        { title: "Error", value: (row) => error(row.error, row.growth) },
        { title: "Per second", value: (row) => size(row.per_second) },
        ...keyColumns(props.title, rows),
      ]}
    />
  );
}

function Path({ of: leak }: { of: Leak }) {
  return (
    <>
      <p class="dim path-title">Main call path of {shownName(leak.name)}</p>
      <ol class="call-path" aria-label="Main call path">
        {leak.path.map((call, index) =>
          typeof call === "number" ? (
            <li key={index} class="dim">
              {count(call, "call")}…
            </li>
          ) : (
            <li key={index} class={call.name === leak.name ? "own" : ""}>
              <button type="button" class="link" onClick={() => select({ ...call, line: null })}>
                {shownName(call.name)}
                {call.repeats > 1 && ` (×${number(call.repeats)})`}
              </button>
              <span class="dim">{place(call)}</span>
            </li>
          ),
        )}
      </ol>
    </>
  );
}
