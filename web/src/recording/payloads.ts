// The answers about all the parts of a recording together.

import type { Page } from "../context";
import type { Finding, Frame, Scene } from "../kinds/zones/payloads";
import type { Key, TopRow } from "../payloads";
import type { Pairs } from "../state";
import { stackFilters } from "./parts";

interface Placed<Kind, Course> {
  kind: Kind;
  course: Course;
  source: number;
  thread: number | null;
  /** Of a thread or task, or of a process's program. */
  name: string;
  process: string;
  row: number;
  rows: number;
  is_thread: boolean;
  /** Whether the filters of threads and processes let it through. */
  is_marked: boolean;
}

/** A value for each step. `function` is an index, or -1 where there are no samples. */
export type CpuTrack = Placed<"cpu", { busy: number[]; function: number[]; functions: Key[] }>;
export type MemoryTrack = Placed<"memory", { heap: number[]; resident: number[] }>;
export type FramesTrack = Placed<"frames", Scene["frames"]>;
export type Track = CpuTrack | MemoryTrack | FramesTrack | Placed<"process" | "zones", null>;

/** The part of the timeline that is on the screen. Its times are from `start`. */
export interface Tracks {
  start: string;
  rows: number;
  /** Of the steps. */
  edges: number[];
  tracks: Track[];
  zones: Omit<Scene, "start" | "frames"> | null;
  processes: number;
  threads: number;
}

export interface Costs {
  unit: string;
  total: number;
  samples: number;
  rows: TopRow[];
}

export interface Contents extends Record<"ran" | "waited" | "allocated", Costs | null> {
  period: [number, number] | null;
}

/** The selected frame, or else the worst, with the steps from the start of the run. */
export interface PickedFrame extends Finding, Pick<Frame, "steps"> {
  worst: number;
  process: string | null;
}

/** The shown part says whether the filters of stacks name functions or zones. */
export function recordingParams({ about, state }: Page, except: string[] = []): Pairs {
  const kind = state.pick(...stackFilters(about)).length ? state.pick("kind") : [];
  return [...state.pick("side"), ...kind, ...state.filters(except)];
}
