// What every part of the page is given.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { About, Key } from "./payloads";
import { type State, update } from "./state";

export interface Page {
  about: About;
  state: State;
  /** Whether two profiles are being compared, rather than one of them shown. */
  isDiff: boolean;
  isDark: boolean;
  /** Whether this is about another part or metric of a recording than the one that is shown. */
  isBorrowed?: boolean;
}

export const PageContext = createContext<Page | null>(null);

export function usePage(): Page {
  const page = useContext(PageContext);
  if (!page) throw new Error("outside the page");
  return page;
}

export function metricOf({ about, state }: Page) {
  return about.metrics.find((each) => each.name === state.get("metric")) ?? about.metrics[0];
}

export function chooseMetric({ about }: Page, name: string): void {
  update({ metric: name === about.implied_metric ? null : name, at: null, by: null, zoom: null });
}

/** Opens the details of a row, or closes them. */
export function select(key: Key | null): void {
  const line = key?.line ? `${key.line}` : null;
  update({ name: key ? key.name : null, file: key?.file ?? null, line });
}

export function selected(state: State): Key | null {
  const name = state.get("name");
  if (name === null) return null;
  return { name, file: state.get("file"), line: Number(state.get("line")) || null };
}

/** Whether a name has the text that is being searched for. */
export function matcher(state: State): ((key: Key) => boolean) | null {
  const text = state.get("search")?.toLowerCase();
  return text ? (key) => `${key.name}\n${key.file ?? ""}`.toLowerCase().includes(text) : null;
}
