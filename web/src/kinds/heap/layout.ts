// The series and the charts. Each list is JSON under one key of the state.

import { filterWords } from "../../command";
import { CATCH_ALL, SERIES, seriesColour } from "../../drawing/colours";
import type { About } from "../../payloads";
import { type Pairs, type State, update } from "../../state";

export const OTHER = "(other)";
export const MODES = ["stacked", "lines", "percent"] as const;

export interface Series {
  name: string;
  filters: Pairs;
  colour: string;
}

export interface Chart {
  name: string;
  mode: (typeof MODES)[number];
  /** Names of series. */
  hidden: string[];
}

export interface Live {
  /** Those that were asked for, or else generated ones. */
  series: Series[];
  mistakes: (string | null)[];
  edges: number[];
  /** The series without a mistake, and then the catch-all. */
  lines: { name: string; values: number[]; peak: number }[];
  peak: number;
  peak_time: number;
  /** Whether the filters leave the peak where `-m peak` has it. */
  is_profile_peak: boolean;
  points: number;
}

const FIRST_CHARTS: Chart[] = [
  { name: "Live memory", mode: "stacked", hidden: [] },
  { name: "Each series alone", mode: "lines", hidden: [] },
];

const isText = (value: unknown) => typeof value === "string";

/** Null if it is not there, or if the address was cut or mistyped. */
function listIn<T>(state: State, key: string, isSound: (item: T) => boolean): T[] | null {
  try {
    const list: T[] = JSON.parse(state.get(key) ?? "");
    return list.every(isSound) ? list : null;
  } catch {
    return null;
  }
}

export const chartsIn = (state: State) =>
  listIn<Chart>(
    state,
    "charts",
    ({ name, mode, hidden }) => isText(name) && MODES.includes(mode) && hidden.every(isText),
  ) ?? FIRST_CHARTS;

export const seriesIn = (state: State) =>
  listIn<Series>(
    state,
    "series",
    ({ name, filters }) =>
      isText(name) && filters.every(([key, text]) => [key, text].every(isText)),
  );

export const coloured = (list: Series[]): Series[] =>
  list.map((series, index) => ({ ...series, colour: series.colour ?? seriesColour(index) }));

export const colourOf = (list: Series[], name: string) =>
  (name !== OTHER && list.find((series) => series.name === name)?.colour) || CATCH_ALL;

export const freeColour = (list: Series[]) =>
  SERIES.find((colour) => list.every((series) => series.colour !== colour)) ??
  seriesColour(list.length);

export function freeName(list: { name: string }[], noun: string): string {
  let number = list.length + 1;
  while (list.some(({ name }) => name === `${noun} ${number}`)) number += 1;
  return `${noun} ${number}`;
}

export const setCharts = (charts: Chart[]) => update({ charts: JSON.stringify(charts) });

/** Charts forget a hidden series that is gone. */
export function hidingOnly(charts: Chart[], series: Series[]): Chart[] {
  const names = [OTHER, ...series.map(({ name }) => name)];
  return charts.map((c) => ({ ...c, hidden: c.hidden.filter((name) => names.includes(name)) }));
}

export const moved = <T>(list: T[], from: number, to: number) =>
  list.toSpliced(from, 1).toSpliced(to, 0, list[from]);

/** In a form that both the filter bar and `--series` read back. */
export function filterText(about: About, filters: Pairs): string {
  const quoted = (word: string) =>
    /^[^\s'"\\]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
  return filters
    .flatMap((pair) => filterWords(about, pair))
    .map(quoted)
    .join(" ");
}
