// What ran and what was allocated in the selection.

import { select, usePage } from "../context";
import { Words } from "../kinds/zones/Explanation";
import type { Finding } from "../kinds/zones/payloads";
import { Answered } from "../parts/Answered";
import { Card } from "../parts/Controls";
import { Grid } from "../parts/Grid";
import type { Answer } from "../source";
import type { Changes } from "../state";
import { amount, change, count, duration, percent, place } from "../units";
import { briefName } from "./names";
import { Part } from "./Part";
import type { Contents, Costs } from "./payloads";

// With fewer, a share of one half has a standard error of over 11 points.
const ENOUGH_SAMPLES = 20;

export function Inside(props: { title: string; answer: Answer<Contents>; frame: Finding | null }) {
  const { title, frame } = props;
  const { about } = usePage();
  return (
    <aside class="details explanation inside" aria-label="In the selection">
      <Answered answer={props.answer}>
        {({ period, ran, waited, allocated }) => (
          <>
            <h2>
              {title} {period && <span class="dim">at {duration(period[0])}</span>}
            </h2>
            <p class="frame-time">
              <strong>
                {duration(period ? period[1] - period[0] : (about.new.duration ?? 0))}
              </strong>
              {frame && `, usually ${duration(frame.usual)} `}
              {frame?.slow && (
                <span class="worse">{change(frame.duration - frame.usual, "nanoseconds")}</span>
              )}
            </p>
            {frame?.slow && (
              <div class="cause slow">
                <Words finding={frame} />
              </div>
            )}
            <Part kind="samples">
              <Ranking title="What ran" costs={ran} more={{ metric: "time", "f.idle": "false" }} />
            </Part>
            <Part kind="heap">
              <Ranking title="What was allocated" costs={allocated} more={{ metric: null }} />
            </Part>
            {Boolean(waited?.rows.length) && (
              <Part kind="samples">
                <Ranking
                  title="What waited"
                  costs={waited}
                  more={{ metric: "time", "f.idle": "true" }}
                />
              </Part>
            )}
          </>
        )}
      </Answered>
    </aside>
  );
}

function Ranking({ title, costs, more }: { title: string; costs: Costs | null; more: Changes }) {
  const { saved } = usePage().about;
  if (!costs) return null;
  const { rows, total, unit, samples } = costs;
  return (
    <Card title={title} more={saved ? undefined : { view: "flame", at: null, ...more }}>
      <p class="dim">
        {rows.length
          ? `${amount(total, unit)}, from ${samples < ENOUGH_SAMPLES ? "only " : ""}${count(samples, "sample")}`
          : "No sample fell here."}
      </p>
      {rows.length > 0 && (
        <Grid
          rows={rows}
          onSelect={select}
          columns={[
            {
              title: "Self",
              value: (row) => amount(row.self, unit),
              bar: (row) => row.self / total,
            },
            { title: "%", value: (row) => percent(row.self, total) },
            { title: "Function", kind: "name", value: (row) => row.name, show: briefName },
            {
              title: "File",
              kind: "place",
              value: place,
              show: (row) => place(row).replace(/.*[/\\]/s, ""),
            },
          ]}
        />
      )}
    </Card>
  );
}
