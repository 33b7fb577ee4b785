// The answers about zones. An instant is text, as a double cannot hold every one.

import type { Pairs, State } from "../../state";

/** Frames are always timed, whatever the metric. */
export const zoneParams = (state: State): Pairs => [...state.pick("side"), ...state.filters()];

export interface Finding {
  index: number;
  duration: number;
  usual: number;
  slow: boolean;
  thread: string;
  cause: string | null;
  late_start: number | null;
  /** The cause and then its details, as the command line puts them. */
  words: { text: string; style: string }[];
}

export interface Frames {
  count: number;
  /** Whose they are, if a recording has several processes. */
  process: string | null;
  hint: string | null;
  rate: number | null;
  median: number;
  p95: number;
  p99: number;
  max: number;
  slow: number;
  sustained: number;
  budget: number | null;
  over_budget: number | null;
  /** Each is the longest of the frames from `first` up to the next point. */
  points: { first: number; index: number; duration: number; slow: boolean }[];
  last: number;
  worst: Finding[];
  pauses: { after: number; start: string; duration: number; cause: string | null }[];
  /** If there are no frames: the zones that might be. */
  candidates: string[];
}

export interface PathRow {
  name: string;
  thread: string;
  depth: number;
  total: number;
  calls: number;
  usual_total: number;
  usual_calls: number;
  on_path: boolean;
}

export interface Spot<Time> {
  thread: number;
  lane: number;
  start: Time;
  duration: number;
}

export interface Frame extends Finding {
  /** Why this is the worst frame rather than the one that was asked for. */
  missing: string | null;
  start: string;
  span: number;
  steps: Record<"previous" | "next" | "previous_slow" | "next_slow", number | null>;
  /** From the frame's start. */
  blamed: Spot<number>[];
  threads: { name: string; delay: number }[];
  rows: PathRow[];
  complete: boolean;
}

export interface Band {
  thread: number;
  name: string;
  row: number;
  lanes: number;
  traces: number;
  more_lanes: number;
  more_traces: number;
}

export type Trace = {
  name: string;
  row: number;
  least: number;
  most: number;
  until: number;
} & Record<"time" | "low" | "high" | "last", number[]>;

/** A part of the timeline, in columns. Its times are from `start`. */
export interface Scene {
  start: string;
  bands: Band[];
  rows: number;
  names: string[];
  /** Emphasis 0 fails the filters. A box of several `zones` is named after one of them. */
  boxes: Record<"row" | "start" | "end" | "name" | "zones" | "busy" | "emphasis", number[]>;
  traces: Trace[];
  frames: { number: number[]; start: number[]; end: number[]; slow: boolean[] };
}

export interface Durations {
  runs: number;
  spread: Record<"mean" | "median" | "p95" | "p99" | "maximum", number>;
  edges: number[];
  counts: number[];
  longest: Spot<string>;
  frame: number | null;
}
