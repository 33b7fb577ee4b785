// Colours that people with the common kinds of colour blindness can tell apart.

import type { Flame } from "../payloads";

/** Okabe and Ito's palette. */
export const SERIES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a800"];
export const CATCH_ALL = "#8c8f96";
export const seriesColour = (index: number) => SERIES[index % SERIES.length];

const OWN_HUES = [28, 38, 48, 158, 172, 190, 204, 322];
const TIER_HUES: Record<string, number> = { 0: 24, interpreted: 24, 1: 48, 2: 202, compiled: 202 };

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
  const light = isDark ? 24 + 11 * strength + shade : 89 - 15 * strength + shade;
  return `hsl(${hue} ${isDark ? 8 + 50 * strength : 10 + 68 * strength}% ${light}%)`;
}

export const quiet = (isDark: boolean) => fill(220, 0, isDark);

export const tierColour = (tier: string, isDark: boolean) =>
  tier in TIER_HUES ? fill(TIER_HUES[tier], 1, isDark) : quiet(isDark);

/** The same name has the same colour everywhere, and neighbours in a file are alike. */
export function nameColour(name: string, file: string | null, isDark: boolean): string {
  const hue = OWN_HUES[hash(file ?? name) % OWN_HUES.length];
  return fill(hue + (hash(name) % 11) - 5, 0.9, isDark, (hash(name) % 7) - 3);
}

export function changeColour(before: number, after: number, isDark: boolean): string {
  const strength = Math.sqrt(Math.abs(after - before) / Math.max(before, after, 1e-300));
  return fill(after > before ? 8 : 208, 0.3 + 0.95 * strength, isDark);
}

export function nodeColour(tree: Flame, node: number, byTier: boolean, isDark: boolean): string {
  if (tree.old?.significant[node])
    return changeColour(tree.old.total[node], tree.total[node], isDark);
  if (tree.old || !node || !tree.id[node]) return quiet(isDark);
  if (byTier && tree.tiers) {
    const [tier, shares] = Object.entries(tree.tiers).reduce((a, b) =>
      b[1][node] > a[1][node] ? b : a,
    );
    return shares[node] ? tierColour(tier, isDark) : quiet(isDark);
  }
  if (tree.library[node]) return fill(215, 0.22, isDark, (hash(tree.name[node]) % 5) - 2);
  return nameColour(tree.name[node], tree.file[node], isDark);
}
