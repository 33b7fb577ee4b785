import { usePage } from "../../context";
import { Answered } from "../../parts/Answered";
import { Card } from "../../parts/Controls";
import type { Key } from "../../payloads";
import { useAnswer } from "../../source";
import { update } from "../../state";
import { count, duration, number } from "../../units";
import { type Durations, zoneParams } from "./payloads";
import { around, atFrame, periodText } from "./period";

export function Histogram({ of }: { of: Key }) {
  const params = zoneParams(usePage().state);
  const answer = useAnswer<Durations>("zones.durations", [...params, ["name", of.name]]);
  return (
    <Card title="Durations">
      <Answered answer={answer}>
        {(found) =>
          found.runs ? <Bins {...found} /> : <p class="dim">None passes the filters.</p>
        }
      </Answered>
    </Card>
  );
}

function Bins({ runs, spread, edges, counts, longest, frame }: Durations) {
  const most = Math.max(...counts);
  const period = periodText(around(BigInt(longest.start), longest.duration, 0.1));
  const side = usePage().state.get("side");
  const jump = () =>
    update({ ...atFrame(frame), side, period, lane: `${longest.thread}.${longest.lane}` });
  const { maximum: max, ...others } = spread;
  const times = Object.entries({ ...others, max }).map(([name, time]) => [name, duration(time)]);
  const marked = new Set([0, 1, 2].map((part) => Math.floor((part * counts.length) / 3.3)));
  return (
    <>
      {runs > 1 && counts.length > 1 && (
        <div class="duration-histogram" role="img" aria-label="Runs by duration">
          {counts.map((runs, bin) => (
            <div
              key={bin}
              title={`${duration(edges[bin])} to ${duration(edges[bin + 1])}: ${count(runs, "run")}`}
            >
              {runs > 0 && <div style={{ height: `${(100 * runs) / most}%` }} />}
              {marked.has(bin) && <span>{duration(edges[bin])}</span>}
            </div>
          ))}
          <span>{duration(max)}</span>
        </div>
      )}
      <dl class="percentiles">
        {[["runs", number(runs)], ...times].map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <p>
        <button type="button" onClick={jump}>
          Go to the longest{frame !== null && `, in frame ${frame}`}
        </button>
      </p>
    </>
  );
}
