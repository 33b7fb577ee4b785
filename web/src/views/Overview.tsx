import { chooseMetric, metricOf, usePage } from "../context";
import { findings } from "../kinds";
import { Answered } from "../parts/Answered";
import { Card } from "../parts/Controls";
import type { Diff, Info } from "../payloads";
import { Part } from "../recording/Part";
import { PART_NAMES } from "../recording/parts";
import { useAnswer } from "../source";
import { amount, change, duration, error, relativeChange } from "../units";
import { Costs, changeClass } from "./Table";

export function Overview() {
  const { about, isDiff } = usePage();
  const isRecording = about.parts.length > 0;
  return (
    <div class="scroll overview">
      {about.problems.length > 0 && (
        <section class="card damage" aria-label="Damage">
          <h2>The file is damaged</h2>
          {about.problems.map(({ message }) => (
            <p key={message}>{message}</p>
          ))}
        </section>
      )}
      {isRecording && <RecordingCards />}
      {isDiff ? <ChangedTotals /> : <Totals />}
      {!(isRecording && isDiff) && (
        <div class="cards">
          {!isRecording && <Findings />}
          <TopCosts />
        </div>
      )}
      {about.saved?.notes.map((note) => (
        <p key={note} class="dim">
          {note}
        </p>
      ))}
    </div>
  );
}

function Findings() {
  const page = usePage();
  return page.isDiff ? null : findings(page).map((Finding) => <Finding key={Finding.name} />);
}

function TopCosts({ title, limit = 10 }: { title?: string; limit?: number }) {
  const page = usePage();
  const what = metricOf(page).name.replaceAll("_", " ");
  return (
    <Card
      title={`${title ?? (page.isDiff ? "Largest changes" : "Top costs")}: ${what}`}
      more={{ view: "table" }}
    >
      <Costs params={page.state.pick("by")} limit={limit} isDownloaded={!page.isBorrowed} />
    </Card>
  );
}

/** The answer that each part gives. */
function RecordingCards() {
  const { isDiff } = usePage();
  return (
    <div class="cards flowing">
      {(["zones", "samples", "heap"] as const).map((kind) => (
        <Part key={kind} kind={kind} metric={kind === "samples" && !isDiff ? "cpu" : undefined}>
          <Findings />
          {isDiff && <TopCosts title={`Largest changes in ${PART_NAMES[kind]}`} limit={6} />}
          {!isDiff && kind === "samples" && <TopCosts title="Hottest functions" limit={5} />}
        </Part>
      ))}
    </div>
  );
}

function Tile(props: { metric: string; value: string; note: string; look?: string }) {
  const page = usePage();
  return (
    <button
      type="button"
      class="tile"
      aria-pressed={metricOf(page).name === props.metric}
      onClick={() => chooseMetric(page, props.metric)}
    >
      <span class="dim">{props.metric.replaceAll("_", " ")}</span>
      <strong class={props.look}>{props.value}</strong>
      <span class="dim">{props.note}</span>
    </button>
  );
}

function Totals() {
  const { state } = usePage();
  return (
    <Answered answer={useAnswer<Info>("totals", [...state.pick("side", "at"), ...state.filters()])}>
      {({ metrics, profile }) => (
        <div class="tiles">
          {Object.entries(metrics).map(([name, { total, unit, is_floor, ...known }]) => {
            const notes = [is_floor ? "at least" : error(known.error, total)];
            if (is_floor && profile.coverage !== null)
              notes.push(`${Math.round(100 * profile.coverage)}% of the run`);
            if (name === "peak" && profile.peak_time !== null)
              notes.push(`at ${duration(profile.peak_time)}`);
            if (name === "live") notes.push(`at ${state.get("at") ?? "the end"}`);
            const note = notes.filter(Boolean).join(", ");
            return <Tile key={name} metric={name} value={amount(total, unit)} note={note} />;
          })}
        </div>
      )}
    </Answered>
  );
}

function ChangedTotals() {
  const { state } = usePage();
  return (
    <Answered
      answer={useAnswer<Pick<Diff, "totals">>("total-changes", [
        ...state.pick("at"),
        ...state.filters(),
      ])}
    >
      {({ totals }) => (
        <div class="tiles">
          {Object.entries(totals).map(([name, { unit, significant, ...total }]) => {
            const [old, now] = [
              total.old / (total.old_frames ?? 1),
              total.new / (total.new_frames ?? 1),
            ];
            const verdict = significant || old === now ? relativeChange(old, now) : "noise";
            return (
              <Tile
                key={name}
                metric={name}
                value={`${change(now - old, unit)} ${verdict}`}
                note={`${amount(old, unit)} → ${amount(now, unit)}${total.old_frames ? " per frame" : ""}`}
                look={changeClass({ old, new: now, significant })}
              />
            );
          })}
        </div>
      )}
    </Answered>
  );
}
