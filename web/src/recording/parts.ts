// The parts of a recording, of which the page shows one at a time.

import type { Page } from "../context";
import type { About, Kind } from "../payloads";
import { type Changes, FILTER } from "../state";

export const PART_NAMES: Partial<Record<Kind, string>> = {
  samples: "CPU",
  heap: "heap",
  zones: "zones",
};

// These mean something only in the part that they were chosen in.
const OF_ONE_PART = ["metric", "at", "by", "zoom", "sort", "reversed", "name", "file", "line"];

export function partOf(whole: About, kind: string | null): About {
  const part = whole.parts.find((each) => each.kind === kind);
  return part ? { ...part, parts: whole.parts } : whole;
}

/** Such a filter waits in the state until a part that takes it is shown. */
export function isForOtherParts(about: About, key: string): boolean {
  const takes = (part: About) => part.filters.some((spec) => FILTER + spec.name === key);
  return !takes(about) && about.parts.some(takes);
}

/** The keys of the filters that name functions or zones. */
export const stackFilters = (about: About) =>
  about.filters.filter((spec) => spec.of_stacks).map((spec) => FILTER + spec.name);

/** Filters that name functions would leave no zone, and the other way round. */
export function toPart({ about }: Page, kind: Kind): Changes {
  if (kind === about.kind) return {};
  const isAlike = (kind === "zones") === (about.kind === "zones");
  const dropped = [...OF_ONE_PART, ...(isAlike ? [] : stackFilters(about))];
  return { ...Object.fromEntries(dropped.map((key) => [key, null])), kind };
}
