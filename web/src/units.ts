// Amounts as people read them, in the same forms as the command line's.

const BYTES = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const TIMES = ["ns", "µs", "ms", "s"];

const threeDigits = (value: number) => value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
const twoPlaces = (value: number) => `${Math.floor(value)}`.padStart(2, "0");

export function size(bytes: number): string {
  let step = 0;
  while (bytes / 1024 ** step >= 1023.5 && step < BYTES.length - 1) step += 1;
  return step ? `${threeDigits(bytes / 1024 ** step)} ${BYTES[step]}` : `${bytes.toFixed(0)} B`;
}

export function duration(time: number): string {
  const seconds = Math.round(time / 1e9);
  if (time === 0) return "0 s";
  if (seconds >= 360_000)
    return `${number(Math.floor(seconds / 86_400))} d ${twoPlaces((seconds / 3600) % 24)} h`;
  if (seconds >= 6000)
    return `${Math.floor(seconds / 3600)} h ${twoPlaces((seconds / 60) % 60)} min`;
  if (seconds >= 100) return `${Math.floor(seconds / 60)} min ${twoPlaces(seconds % 60)} s`;
  let step = 0;
  while (time >= 999.5 * 1000 ** step && step < TIMES.length - 1) step += 1;
  return `${threeDigits(time / 1000 ** step)} ${TIMES[step]}`;
}

export function number(value: number, digits = 3): string {
  const isWhole = Math.abs(value) >= 10 ** (digits - 1);
  const options = isWhole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return value.toLocaleString("en-US", options);
}

export function amount(value: number, unit: string): string {
  if (value < 0) return `-${amount(-value, unit)}`;
  return unit === "bytes" ? size(value) : unit === "nanoseconds" ? duration(value) : number(value);
}

export const change = (value: number, unit: string) => (value > 0 ? "+" : "") + amount(value, unit);

export function percent(part: number, whole: number): string {
  if (!part || !whole) return "";
  const share = (100 * part) / whole;
  return Math.abs(share) < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

export function relativeChange(before: number, after: number): string {
  if (before === after) return "";
  if (!before || !after) return before ? "gone" : "new";
  if (after >= 10 * before) return `×${threeDigits(after / before)}`;
  return `${after > before ? "+" : ""}${(100 * (after / before - 1)).toFixed(1)}%`;
}

export function error(standardError: number | null, value: number): string {
  if (!standardError || !value) return "";
  const share = (100 * standardError) / Math.abs(value);
  return `±${share >= 9.5 ? share.toFixed(0) : (Math.ceil(share * 10 - 1e-9) / 10).toFixed(1)}%`;
}

export const count = (how: number, noun: string) => `${number(how)} ${noun}${how === 1 ? "" : "s"}`;

/** A time on an axis, with every digit that tells it from its neighbours. */
export function tick(time: number): string {
  const step = time >= 1e9 ? 3 : time >= 1e6 ? 2 : time >= 1e3 ? 1 : 0;
  return time ? `${Number((time / 1000 ** step).toFixed(9))} ${TIMES[step]}` : "0";
}

export const shownName = (name: string) => name || "(unnamed)";

export function place(key: { name: string; file?: string | null; line?: number | null }): string {
  if (key.line) return `${key.file ?? ""}:${key.line}`;
  return key.file === key.name ? "" : (key.file ?? "");
}

export const tierName = (tier: string) => (/^\d+$/.test(tier) ? `tier ${tier}` : tier);
