import { select } from "../../context";
import { Card } from "../../parts/Controls";
import { Grid } from "../../parts/Grid";
import { change, duration, number, shownName } from "../../units";
import type { Finding, Frame, PathRow } from "./payloads";

const DEEPEST_INDENT = 12;

export function Words({ finding }: { finding: Finding }) {
  return (
    <ul class="words">
      {finding.words.map(({ text, style }, index) => (
        <li key={index} class={style}>
          {text}
        </li>
      ))}
    </ul>
  );
}

/** Why a frame was slow, and its zones beside those of a typical one. */
export function Explanation({ frame }: { frame: Frame }) {
  const longest = Math.max(...frame.rows.map((row) => row.total));
  const name = (row: PathRow) => (
    <span style={{ paddingLeft: `${10 * Math.min(row.depth, DEEPEST_INDENT)}px` }}>
      {shownName(row.name)}
      {!row.depth && frame.threads.length > 1 && <span class="dim"> on {row.thread}</span>}
    </span>
  );
  const calls = (row: PathRow) =>
    number(row.calls) + (row.calls === row.usual_calls ? "" : ` (${number(row.usual_calls)})`);
  return (
    <>
      {frame.missing && (
        <p class="frame-hint warning" role="alert">
          This is the worst frame, as {frame.missing}.
        </p>
      )}
      <h2>
        Frame {frame.index} <span class="dim">at {duration(Number(frame.start))}</span>
      </h2>
      <p class="frame-time">
        <strong>{duration(frame.duration)}</strong>, usually {duration(frame.usual)}{" "}
        <span class={frame.slow ? "worse" : "dim"}>
          {change(frame.duration - frame.usual, "nanoseconds")}
        </span>
      </p>
      <div class={frame.slow ? "cause slow" : "cause"}>
        <Words finding={frame} />
      </div>
      <Card title="Beside a typical frame">
        <Grid
          rows={frame.rows}
          onSelect={({ name }) => select({ name })}
          rowClass={(row) => (row.on_path ? "worse" : row.calls ? "" : "dim")}
          columns={[
            { title: "Zone", kind: "name", value: (row) => row.name, show: name },
            {
              title: "Time",
              value: (row) => (row.calls ? duration(row.total) : ""),
              bar: (row) => row.total / longest,
            },
            {
              title: "Typical",
              value: (row) => (row.usual_calls ? duration(row.usual_total) : "absent"),
            },
            { title: "Excess", value: (row) => change(row.total - row.usual_total, "nanoseconds") },
            { title: "Calls", value: calls },
          ]}
        />
        {!frame.complete && <p class="dim">There are more zones than are listed.</p>}
      </Card>
    </>
  );
}
