import { select, usePage } from "../../context";
import { csvSaver, useDownload } from "../../download";
import { CATCH_ALL, SERIES } from "../../drawing/colours";
import { exactly } from "../../filterText";
import { Answered, Nothing } from "../../parts/Answered";
import { Swatch } from "../../parts/Controls";
import { Plot } from "../../parts/Plot";
import type { Key, Timeline, TopRow } from "../../payloads";
import { useAnswer } from "../../source";
import { selectPeriod, update } from "../../state";
import { amount, count, percent, shownName } from "../../units";
import "./samples.css";

interface Tracks {
  unit: string;
  total: number;
  more: number;
  tracks: { name: string; total: number; functions: TopRow[]; timeline: Timeline | null }[];
}

const idOf = (key: Key) => `${key.name}\n${key.file}\n${key.line}`;

export function Threads() {
  return (
    <Answered answer={useAnswer<Tracks>("samples.tracks", usePage().state.selection())}>
      {(data) => (data.tracks.length ? <Rows {...data} /> : <Nothing />)}
    </Answered>
  );
}

function Rows({ tracks, unit, total, more }: Tracks) {
  useDownload(
    csvSaver(() => [["thread", "total"], ...tracks.map((track) => [track.name, track.total])]),
  );
  // A function has one colour on every track, and the costliest get those that there are.
  const costliest = tracks.flatMap((track) => track.functions).toSorted((a, b) => b.self - a.self);
  const coloured = [...new Set(costliest.map(idOf))];
  const colour = (key: Key) => SERIES[coloured.indexOf(idOf(key))] ?? CATCH_ALL;
  return (
    <div class="scroll">
      {tracks.map(({ name, functions, timeline, ...track }) => (
        <section key={name} class="track" aria-label={name}>
          <h2>
            <button
              type="button"
              class="link"
              title="Keep only this thread"
              onClick={() => update({ "f.thread": exactly(name) })}
            >
              {name}
            </button>
            <span class="dim">
              {amount(track.total, unit)}, {percent(track.total, total)}
            </span>
          </h2>
          {timeline ? (
            <Plot
              edges={[...timeline.times, timeline.until]}
              lines={timeline.series.map((series) => ({ ...series, colour: colour(series) }))}
              unit={unit}
              height={96}
              onDrag={selectPeriod}
            />
          ) : (
            <div class="shares" style={{ width: `${(100 * track.total) / tracks[0].total}%` }}>
              {functions.map((row) => (
                <span
                  key={idOf(row)}
                  title={row.name}
                  style={{ width: percent(row.self, track.total), background: colour(row) }}
                />
              ))}
            </div>
          )}
          <p class="legend">
            {functions
              .filter((row) => row.self)
              .map((row) => (
                <button key={idOf(row)} type="button" class="link" onClick={() => select(row)}>
                  <Swatch colour={colour(row)} /> {shownName(row.name)}{" "}
                  {percent(row.self, track.total)}
                </button>
              ))}
          </p>
        </section>
      ))}
      {more > 0 && (
        <p class="notice">{count(more, "quieter thread")} not shown; --thread picks one.</p>
      )}
    </div>
  );
}
