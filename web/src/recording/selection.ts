// What is selected on the timeline. It is a set of ordinary filters, so every view follows it.

import { exactly } from "../filterText";
import { type Changes, type State, TIME_FILTERS, timeText } from "../state";
import type { Track, Tracks } from "./payloads";

const WHEN = [...TIME_FILTERS, "f.frames", "f.skip", "f.zone"];
const WHOSE = ["f.thread", "f.process"];
/** The timeline marks what these select, and still shows the rest. */
export const SELECTING = [...WHEN, ...WHOSE];

const cleared = (keys: string[]): Changes => Object.fromEntries(keys.map((key) => [key, null]));

export const noSelection = () => cleared(SELECTING);

/** A thread or process that came with a frame or zone goes with it. */
export function ofPeriod(state: State, from: number, until: number): Changes {
  return {
    ...cleared(state.pick("f.frames", "f.zone").length ? SELECTING : WHEN),
    "f.from_": timeText(from, until - from),
    "f.until": timeText(until, until - from),
  };
}

export function ofTrack({ processes, threads }: Tracks, track: Track): Changes {
  if (track.is_thread && threads > 1) return { ...cleared(WHOSE), "f.thread": exactly(track.name) };
  return { ...cleared(WHOSE), "f.process": processes > 1 ? exactly(track.process) : null };
}

export function ofZone(tracks: Tracks, track: Track, box: number): Changes {
  if (!tracks.zones) return {};
  const { boxes, names } = tracks.zones;
  const [from, until] = [boxes.start[box], boxes.end[box]].map((at) => Number(tracks.start) + at);
  return {
    ...noSelection(),
    ...ofTrack(tracks, track),
    // A box of several zones is named after only one of them.
    "f.zone": boxes.zones[box] > 1 ? null : exactly(names[boxes.name[box]]),
    "f.from_": timeText(from),
    "f.until": timeText(Math.max(until, from + 1)),
  };
}

export const ofFrame = (process: string | null, frame: number): Changes => ({
  ...noSelection(),
  "f.frames": `${frame}`,
  "f.process": process && exactly(process),
});

/** The one frame that is selected, if it is only one. */
export const frameIn = (state: State) => state.get("f.frames")?.match(/^\d+$/)?.[0] ?? null;

/** The name that a pattern of `exactly` stands for. */
export const nameIn = (pattern: string) =>
  pattern.match(/^re:\^(.*)\$$/s)?.[1].replace(/\\(.)/gs, "$1") ?? pattern;
