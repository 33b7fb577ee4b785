// The command line that asks what the page shows.

import type { Page } from "./context";
import type { About } from "./payloads";
import { isForOtherParts } from "./recording/parts";
import { FILTER, type Pairs } from "./state";

/** For POSIX shells. A control character is spelled out, so that a paste cannot run a part. */
export function quote(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (!/\p{Cc}/u.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  const spelled = (found: string) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `$'${word.replace(/[\\']/g, "\\$&").replace(/\p{Cc}/gu, spelled)}'`;
}

export function filterWords(about: About, [key, value]: [string, string]): string[] {
  const specs = [about, ...about.parts].flatMap((part) => part.filters);
  const spec = specs.find((each) => FILTER + each.name === key);
  if (!spec) return [`--${key.slice(FILTER.length)}`, value];
  if (spec.placeholder) return [spec.flag, value];
  return [value === "true" ? spec.flag : (spec.opposite ?? "")];
}

/** `--key value` for each of those keys that is set; `--key` alone for a switch. */
export function options({ state }: Page, flags: Record<string, string>): string[] {
  return state
    .pick(...Object.keys(flags))
    .flatMap(([key, value]) => (value === "true" ? [flags[key]] : [flags[key], value]));
}

export const MEASURE = { metric: "-m", at: "--at" };

/** The first of `words` is the command. `diff` and `view` take both files. */
export function commandLine(page: Page, words: string[], filters?: Pairs): string {
  const { about, state, isDiff } = page;
  const [command, ...rest] = words;
  const shown = state.get("side") === "old" && about.old ? about.old : about.new;
  const old = about.old?.inputs ?? [];
  let inputs = shown.inputs;
  if (command === "diff" || command === "view") inputs = [...old, ...about.new.inputs];
  if (command === "export" && isDiff) inputs = [...inputs, "--baseline", ...old];
  const chosen = (filters ?? state.filters())
    .filter(([key]) => !isForOtherParts(about, key))
    .flatMap((pair) => filterWords(about, pair));
  const part = about.parts.length > 1 ? ["--kind", about.kind] : [];
  const fixed = about.saved?.filters ?? [];
  return ["proflens", command, ...inputs, ...part, ...about.options, ...rest, ...fixed, ...chosen]
    .map(quote)
    .join(" ");
}
