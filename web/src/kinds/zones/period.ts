// The stretch of time that the timeline shows.

import type { Changes, Pairs } from "../../state";
import { tick } from "../../units";

export interface Period {
  start: bigint;
  span: number;
}

const SHORTEST = 100;
const MARGIN = 0.02;
// What is asked for is rounded outwards to tiles, so that a small move needs no new answer.
const TILE = 256;

const whole = (time: number) => BigInt(Math.round(time));

export const periodText = ({ start, span }: Period) => `${start}_${whole(span)}`;

export function parsePeriod(text: string | null): Period | null {
  const found = text?.match(/^(-?\d{1,19})_(\d{1,19})$/);
  return found ? { start: BigInt(found[1]), span: Math.max(SHORTEST, Number(found[2])) } : null;
}

/** With some room on both sides. */
export function around(start: bigint, length: number, margin = MARGIN): Period {
  const span = Math.max(SHORTEST, length * (1 + 2 * margin));
  return { start: start - whole((span - length) / 2), span };
}

/** The changes of state that open a frame, or the worst one. */
export const atFrame = (frame: number | string | null): Changes => ({
  view: "frames",
  frame: frame === null ? null : `${frame}`,
  period: null,
  lane: null,
});

/** Scales the span about a share of it, and then moves by a share of the result. */
export function moved(from: Period, run: number, scale: number, pivot: number, shift = 0): Period {
  const span = Math.max(SHORTEST, Math.min(from.span * scale, around(0n, run).span));
  const start = from.start + whole((from.span - span) * pivot + span * shift);
  const [least, most] = [whole(-MARGIN * span), whole(run - (1 - MARGIN) * span)];
  if (start < least || most < least) return { start: least, span };
  return { start: start - (start > most ? start - most : 0n), span };
}

export function tilesAround({ start, span }: Period, width: number): Pairs {
  const pixel = 2 ** Math.max(0, Math.round(Math.log2(span / width)));
  const tile = BigInt(pixel * TILE);
  const first = start > tile ? start / tile - 1n : 0n;
  const tiles = (start > 0n ? start + whole(span) : whole(span)) / tile + 2n - first;
  return [
    ["start", `${first * tile}`],
    ["span", `${tiles * tile}`],
    ["pixels", `${Number(tiles) * TILE}`],
  ];
}

/** With every digit. */
export function instant(time: bigint): string {
  if (time < 10n ** 9n) return tick(Number(time));
  const fraction = `.${`${time % 10n ** 9n}`.padStart(9, "0")}`.replace(/\.?0*$/, "");
  return `${(time / 10n ** 9n).toLocaleString("en-US")}${fraction} s`;
}

/** Round times, as offsets into the period. Where they are long, only the first is in full. */
export function ticksOf({ start, span }: Period, most: number): [number, string][] {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(span / most)));
  const step = whole(power * ([1, 2, 5].find((times) => times * power >= span / most) ?? 10));
  const first = start > 0n ? ((start + step - 1n) / step) * step : 0n;
  const isLong = first > step * 100_000n;
  const ticks: [number, string][] = [];
  for (let time = first; Number(time - start) < span; time += step)
    ticks.push([
      Number(time - start),
      isLong && time > first ? `+${tick(Number(time - first))}` : instant(time),
    ]);
  return ticks;
}
