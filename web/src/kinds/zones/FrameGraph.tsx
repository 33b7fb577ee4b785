import { usePage } from "../../context";
import { seriesColour } from "../../drawing/colours";
import { useKeys } from "../../keys";
import { Answered } from "../../parts/Answered";
import { Swatch, Toolbar } from "../../parts/Controls";
import { Plot } from "../../parts/Plot";
import { Facts } from "../../parts/Tooltip";
import { useAnswer } from "../../source";
import { update } from "../../state";
import { count, duration, number, percent, shownName } from "../../units";
import { Entry } from "./Entry";
import { type Frame, type Frames, zoneParams } from "./payloads";
import { atFrame } from "./period";

const [NORMAL, OVER, SLOW] = [seriesColour(4), seriesColour(1), seriesColour(5)];
// A spike can be a pixel wide, so the pointer need only come within this share of the width.
const REACH = 0.006;
const MOST_PINS = 60;

export function FrameGraph({ frame }: { frame: Frame | null | undefined }) {
  const { about, state } = usePage();
  const answer = useAnswer<Frames>("zones.frames", [...zoneParams(state), ...state.pick("budget")]);
  const frames = answer.data;
  const isNarrowed = state.get("f.frames") !== null;
  const widen = () => update({ "f.frames": null });
  useKeys([{ keys: ["Backspace"], help: "Select all frames again", run: widen }]);
  return (
    <section class="frame-graph" aria-label="Frame times">
      {(frames?.count !== 0 || isNarrowed) && (
        <Toolbar>
          {frames?.count ? <Statistics frames={frames} /> : null}
          <span class="spacer" />
          {isNarrowed && (
            <button type="button" title="Backspace" onClick={widen}>
              All frames
            </button>
          )}
          {!about.saved && (
            <Entry
              label="Frame budget"
              placeholder="Budget: 60fps"
              hotkey="b"
              value={state.get("budget") ?? ""}
              onEnter={(budget) => update({ budget })}
            />
          )}
        </Toolbar>
      )}
      <Answered answer={answer}>
        {(frames) => (
          <>
            {frames.hint && <Hint frames={frames} />}
            {frames.count > 0 && <Bars frames={frames} frame={frame} />}
          </>
        )}
      </Answered>
    </section>
  );
}

export function Hint({ frames }: { frames: Frames }) {
  return (
    <p class={`frame-hint ${frames.count ? "warning" : "dim"}`}>
      <span>{frames.hint}</span>
      {frames.candidates.map((name) => (
        <button
          key={name}
          type="button"
          title="Take this zone as the frame"
          onClick={() => update({ "f.frame_zone": name, ...atFrame(null) })}
        >
          {shownName(name)}
        </button>
      ))}
    </p>
  );
}

function Statistics({ frames }: { frames: Frames }) {
  const [slow, over] = [frames.slow + frames.sustained, frames.over_budget ?? 0];
  return (
    <span class="statistics">
      <strong>{count(frames.count, "frame")}</strong>
      {(["median", "p95", "p99", "max"] as const).map((name) => (
        <span key={name}>
          <span class="dim">{name}</span> {duration(frames[name])}
        </span>
      ))}
      <span>
        <Swatch colour={SLOW} /> {number(slow)} slow
      </span>
      {frames.budget && (
        <span title={percent(over, frames.count)}>
          <Swatch colour={OVER} /> {number(over)} over {duration(frames.budget)}
        </span>
      )}
    </span>
  );
}

function Bars({ frames, frame }: { frames: Frames; frame: Frame | null | undefined }) {
  const { points, budget } = frames;
  const edges = [...points.map((point) => point.first), frames.last + 1];
  const colourOf = (each: { slow: boolean; duration: number }) =>
    each.slow ? SLOW : budget && each.duration > budget ? OVER : NORMAL;
  const pin = (each: { slow: boolean; duration: number; index: number }) => {
    const place = Math.max(
      0,
      edges.findLastIndex((edge) => edge <= each.index),
    );
    const x = (edges[place] + (edges[place + 1] ?? edges[place])) / 2;
    return { x, y: each.duration, colour: colourOf(each) };
  };
  const slowest = points.filter((point) => point.slow).sort((a, b) => b.duration - a.duration);
  const near = (place: number) =>
    slowest.find((point) => Math.abs(points.indexOf(point) - place) <= REACH * points.length) ??
    points[place];
  const narrow = (from: number, until: number) => {
    const first = Math.min(frames.last, Math.max(edges[0], Math.round(from)));
    update({ "f.frames": `${first}..${Math.max(first + 1, Math.round(until))}`, ...atFrame(null) });
  };
  return (
    <Plot
      edges={edges}
      lines={[NORMAL, OVER, SLOW].map((colour) => ({
        name: colour,
        colour,
        values: points.map((point) => (colourOf(point) === colour ? point.duration : 0)),
      }))}
      unit="nanoseconds"
      height={132}
      formatX={(x) => `${x}`}
      marks={budget ? [{ y: budget, label: "" }] : []}
      pins={[
        ...slowest.slice(0, MOST_PINS).map(pin),
        ...(frame ? [{ ...pin(frame), label: `${frame.index}` }] : []),
      ]}
      onDrag={narrow}
      onPick={(_, place) => update(atFrame(near(place).index))}
      tooltip={(place) => {
        const point = near(place);
        return (
          <>
            <strong>Frame {point.index}</strong>
            {point.slow && <span class="worse"> slow</span>}
            <Facts rows={[["Time", duration(point.duration)]]} />
            {points.length < frames.count && <p class="dim">The longest of the frames here</p>}
            <p class="dim">Click to open, drag to select frames</p>
          </>
        );
      }}
    />
  );
}
