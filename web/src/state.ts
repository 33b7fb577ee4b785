// The whole state of the page is the fragment of its URL.

import { useEffect, useState } from "preact/hooks";

export type Pairs = [string, string][];
export type Changes = Record<string, string | string[] | null>;

/** A filter `focus` is the key `f.focus`, here and in questions. */
export const FILTER = "f.";
export const TIME_FILTERS = ["f.from_", "f.until"];

export class State {
  constructor(private readonly values: URLSearchParams) {}

  get(key: string): string | null {
    return this.values.get(key);
  }

  all(key: string): string[] {
    return this.values.getAll(key);
  }

  is(key: string): boolean {
    return this.values.get(key) === "true";
  }

  /** The same, as if these changes had been made. */
  after(changes: Changes): State {
    return new State(changed(this.values, changes));
  }

  /** The pairs of those keys that are set. */
  pick(...keys: string[]): Pairs {
    return [...this.values].filter(([key]) => keys.includes(key));
  }

  filters(except: string[] = []): Pairs {
    return [...this.values].filter(([key]) => key.startsWith(FILTER) && !except.includes(key));
  }

  /** What selects the events: the side of a diff, the metric and the filters. */
  selection(): Pairs {
    return [...this.pick("side", "metric", "at"), ...this.filters()];
  }
}

const listeners = new Set<() => void>();
// A notebook's frame has no URL to keep it in.
const hasUrl = location.protocol !== "about:";
let fragment = location.hash.slice(1);
const current = () => new URLSearchParams(fragment);

function arrive(at: string): void {
  fragment = at;
  for (const listener of listeners) listener();
}

addEventListener("hashchange", () => {
  const theme = current().get("theme");
  arrive(location.hash.slice(1));
  // Going back to an earlier step does not go back to its theme.
  if (theme) update({ theme }, true);
});

let implied: Changes = {};

/** These go along with any update that the current event brings about. */
export function imply(changes: Changes): void {
  implied = changes;
  setTimeout(() => {
    implied = {};
  });
}

/** Null removes a key. With `replace`, the back button passes over the change. */
export function update(changes: Changes, replace = false): void {
  go(changed(current(), { ...implied, ...changes }), replace);
  implied = {};
}

/** Adds a value to a key that may have several, or removes it if it is there. */
export function toggle(key: string, value: number | null): void {
  const values = current().getAll(key);
  const others = values.filter((other) => other !== `${value}`);
  update({ [key]: others.length < values.length ? others : [...others, `${value}`] });
}

function changed(before: URLSearchParams, changes: Changes): URLSearchParams {
  const values = new URLSearchParams(before);
  for (const [key, value] of Object.entries(changes)) {
    values.delete(key);
    for (const each of value === null ? [] : [value].flat()) values.append(key, each);
  }
  return values;
}

export function start(pairs: Pairs): void {
  if (!fragment) go(new URLSearchParams(pairs), true);
}

function go(values: URLSearchParams, replace: boolean): void {
  if (`${values}` === `${current()}`) return;
  if (hasUrl) history[replace ? "replaceState" : "pushState"](null, "", `#${values}`);
  arrive(`${values}`);
}

export function useUrlState(): State {
  const [, setFragment] = useState(fragment);
  useEffect(() => {
    const listener = () => setFragment(fragment);
    listeners.add(listener);
    listener();
    return () => void listeners.delete(listener);
  }, []);
  return new State(current());
}

export const flag = (on: boolean) => (on ? "true" : null);

/** A time as a filter takes it, with no more digits than a drag over `span` can mean. */
export function timeText(time: number, span = 0): string {
  const step = 10 ** Math.max(0, Math.floor(Math.log10(span / 1000)));
  const rounded = Math.max(0, Math.round(time / step) * step);
  const [size, unit] = rounded >= 1e9 ? [1e9, "s"] : [1e6, "ms"];
  return `${Number((rounded / size).toFixed(9))}${unit}`;
}

export function selectPeriod(from: number, until: number): void {
  const span = until - from;
  update({ "f.from_": timeText(from, span), "f.until": timeText(until, span), "f.frames": null });
}

/** What was live at a moment, or at the peak, whenever it was allocated. */
export function selectMoment(at: string | null, also: Changes = {}): void {
  update({ metric: at ? "live" : "peak", at, "f.from_": null, "f.until": null, ...also });
}
