// Colours that people with the common kinds of colour blindness can tell apart.

import type { Flame } from "../payloads";

/** Okabe and Ito's palette. */
export const SERIES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a800"];
export const CATCH_ALL = "#8c8f96";
export const seriesColour = (index: number) => SERIES[index % SERIES.length];

// Hues of OKLCH, in which equal lightness looks equal.
const OWN_HUES = [40, 62, 84, 150, 185, 220, 250, 300, 345];
const TIER_HUES: Record<string, number> = { 0: 48, interpreted: 48, 1: 98, 2: 242, compiled: 242 };

export const themeColour = (name: string) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function hash(text: string): number {
  let value = 2166136261;
  for (let index = 0; index < text.length; index++)
    value = Math.imul(value ^ text.charCodeAt(index), 16777619);
  return (value ^ (value >>> 15)) >>> 0;
}

/** A fill that the theme's text can be read on. `strength` runs from 0, nearly grey, to 1. */
export function fill(hue: number, strength: number, isDark: boolean, shade = 0): string {
  const light = isDark ? 33 + 11 * strength + shade : 92 - 11 * strength + shade;
  return `oklch(${light}% ${0.008 + 0.085 * strength} ${hue})`;
}

export const quiet = (isDark: boolean) => fill(260, 0, isDark);

export const tierColour = (tier: string, isDark: boolean) =>
  tier in TIER_HUES ? fill(TIER_HUES[tier], 1, isDark) : quiet(isDark);

/** The same name has the same colour everywhere. */
export function nameColour(name: string, isDark: boolean, strength = 0.9): string {
  const mixed = hash(name);
  return fill(OWN_HUES[mixed % OWN_HUES.length], strength, isDark, ((mixed >>> 8) % 7) - 3);
}

export function changeColour(before: number, after: number, isDark: boolean): string {
  const strength = Math.sqrt(Math.abs(after - before) / Math.max(before, after, 1e-300));
  return fill(after > before ? 28 : 250, 0.3 + 1.2 * strength, isDark);
}

export type Colouring = "name" | "tier" | "owner";

/** Stripes from left to right, each a share of the box and its colour. */
export function stripes(
  tree: Flame,
  node: number,
  by: Colouring,
  isDark: boolean,
): [number, string][] {
  const { old, total, self, name } = tree;
  if (old?.significant[node]) return [[1, changeColour(old.total[node], total[node], isDark)]];
  if (old || !node || (!tree.id[node] && by !== "owner")) return [[1, quiet(isDark)]];
  if (by === "tier") {
    // A caller's few samples of its own say nothing of the time below it.
    const tiers = Object.entries(tree.tiers ?? {}).filter(([, shares]) => shares[node]);
    if (!tiers.length || (self[node] && self[node] < total[node] / 20)) return [[1, quiet(isDark)]];
    return tiers.map(([tier, shares]) => [shares[node], tierColour(tier, isDark)]);
  }
  if (by === "owner") {
    let [owner, depth] = [node, 0];
    for (; tree.parent[owner]; depth++) owner = tree.parent[owner];
    return [
      [1, nameColour(name[owner], isDark, tree.id[node] ? Math.max(0.4, 1 - 0.22 * depth) : 0.2)],
    ];
  }
  if (tree.library[node]) return [[1, fill(255, 0.22, isDark, (hash(name[node]) % 5) - 2)]];
  return [[1, nameColour(name[node], isDark)]];
}
