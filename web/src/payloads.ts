// What the data source answers. Sizes are bytes and times are nanoseconds, as in `--json`.

export type Kind = "heap" | "size" | "samples" | "zones";

export interface Problem {
  code: string;
  message: string;
}

export interface FilterSpec {
  name: string;
  flag: string;
  /** The flag that turns a switch around. */
  opposite: string | null;
  aliases: string[];
  /** Null for a switch. */
  placeholder: string | null;
  repeats: boolean;
  /** Whether it names functions or zones, as the profile has the one or the other. */
  of_stacks: boolean;
  help: string;
}

export interface Side {
  name: string;
  /** The words that name it on a command line. */
  inputs: string[];
  duration: number | null;
}

export interface About {
  kind: Kind;
  format: string;
  new: Side;
  old: Side | null;
  /** Further options of the command line, such as a trace. */
  options: string[];
  metrics: { name: string; unit: string; groupings: string[] }[];
  /** The one that need not be named. */
  implied_metric: string | null;
  filters: FilterSpec[];
  /** What the profile can answer, such as `times`, `tiers`, `lives`, `deps`, `why` or `source`. */
  has: string[];
  tiers: string[];
  problems: Problem[];
  /** The state to start in. */
  start: [string, string][];
  /** In a saved page: the filters it was made with, and what was merged to fit. */
  saved: { filters: string[]; notes: string[] } | null;
  /** Of a recording: the same for each of its parts. */
  parts: About[];
}

export interface Key {
  name: string;
  file?: string | null;
  line?: number | null;
}

export interface Info {
  metrics: Record<string, { total: number; unit: string; error: number | null; is_floor: boolean }>;
  details: Record<string, unknown>;
  profile: { peak_time: number | null; coverage: number | null };
}

export interface TopRow extends Key {
  self: number;
  total: number;
  self_error: number | null;
  self_tiers?: Record<string, number>;
  count?: number;
  mean?: number | null;
  median?: number | null;
  p95?: number | null;
  p99?: number | null;
  max?: number | null;
}

export interface Top {
  metric: string;
  unit: string;
  by: string;
  total: number;
  rows: TopRow[];
  rest: { rows: number; self: number };
  tiers: string[];
  idle: number | null;
  totals_are_retained: boolean;
}

export interface Change extends Key {
  old: number;
  new: number;
  significant: boolean;
  total_old: number;
  total_new: number;
  total_significant: boolean;
}

export interface TotalChange {
  old: number;
  new: number;
  significant: boolean;
  unit: string;
  old_frames: number | null;
  new_frames: number | null;
}

export interface Diff {
  unit: string;
  by: string;
  rows: Change[];
  changed_rows: number;
  significant_rows: number;
  totals: Record<string, TotalChange>;
  old_frames: number | null;
  new_frames: number | null;
  scale: number;
}

export interface Tree {
  unit: string;
  total: number;
  rows: (Key & { depth: number; total: number })[];
}

/** A tree as columns. Parents precede their children, and node 0 is everything. */
export interface Flame {
  unit: string;
  /** The same for equal names. Negative for a node that stands for several small ones. */
  key: number[];
  /** What `zoom` takes: the keys on the node's path, made by the page. Empty if there is none. */
  id: string[];
  parent: number[];
  name: string[];
  file: (string | null)[];
  line: (number | null)[];
  self: number[];
  total: number[];
  library: boolean[];
  /** For each tier, its share of each node's own samples. */
  tiers: Record<string, number[]> | null;
  /** In a diff, the amounts above are the new ones. Both are per frame if `per_frame`. */
  old: { self: number[]; total: number[]; significant: boolean[]; per_frame: boolean } | null;
}

/** As it is sent: each node's name, file, line and whether it is a library's are in a table. */
export interface SentFlame extends Omit<Flame, "id" | "name" | "file" | "line" | "library"> {
  label: number[];
  labels: [string, string | null, number | null, boolean][];
}

export interface Timeline {
  metric: string;
  unit: string;
  is_level: boolean;
  times: number[];
  until: number;
  totals: number[];
  peak: number;
  peak_time: number;
  series: (Key & { values: number[]; peak: number })[];
}

export interface SourceText {
  file: string;
  unit: string;
  total: number;
  lines: string[];
  costs: Record<string, { self: number; total: number; names: string[] }>;
}
