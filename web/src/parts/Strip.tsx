import { usePage } from "../context";
import { seriesColour } from "../drawing/colours";
import type { Timeline } from "../payloads";
import { useAnswer } from "../source";
import { selectMoment, selectPeriod, TIME_FILTERS, timeText } from "../state";
import { amount } from "../units";
import { Plot } from "./Plot";

/** The times that the state's filters mean, which may be written as `25%` or `peak`. */
export interface Moments {
  period: [number, number] | null;
  at: number | null;
}

export function useMoments(): Moments {
  const { about, state } = usePage();
  // Each process of a recording counts its own frames.
  const whose = about.parts.length ? ["f.process"] : [];
  const times = state.pick("at", ...TIME_FILTERS, "f.frames", "f.skip");
  const params = [...times, ...state.pick("side", "f.frame_zone", "f.frame_level", ...whose)];
  return (
    useAnswer<Moments>(times.length ? "moments" : null, params).data ?? { period: null, at: null }
  );
}

/** The whole run, above every view. Dragging over it filters them all. */
export function Strip() {
  const { about, state } = usePage();
  const whole = state.filters([...TIME_FILTERS, "f.frames", "f.skip"]);
  const { data } = useAnswer<Timeline>("timeline", [...state.pick("side"), ...whole], true);
  const { period, at } = useMoments();
  if (!data) return <div class="strip" />;
  const hasLives = about.has.includes("lives");
  const span = data.until - data.times[0];
  const peak = { x: data.peak_time, label: `peak ${amount(data.peak, data.unit)}` };
  const isAtPeak = (x: number) => Math.abs(x - data.peak_time) < span / 150;
  const pick = (x: number) => selectMoment(isAtPeak(x) ? null : timeText(x, span));
  return (
    <section class="strip" aria-label="Timeline">
      <Plot
        edges={[...data.times, data.until]}
        lines={[{ name: data.metric, colour: `${seriesColour(4)}b0`, values: data.totals }]}
        unit={data.unit}
        height={88}
        period={period}
        marks={[
          ...(hasLives && data.peak ? [peak] : []),
          ...(at === null ? [] : [{ x: at, label: "live here" }]),
        ]}
        onDrag={selectPeriod}
        onPick={hasLives ? pick : undefined}
      />
    </section>
  );
}
