// The command line that asks what the page shows.

import type { Page } from "./context";
import type { About } from "./payloads";
import { FILTER, type Pairs } from "./state";

/** For POSIX shells. A control character is spelled out, so that a paste cannot run a part. */
export function quote(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (!/\p{Cc}/u.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  const spelled = (found: string) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `$'${word.replace(/[\\']/g, "\\$&").replace(/\p{Cc}/gu, spelled)}'`;
}

export function filterWords(about: About, [key, value]: [string, string]): string[] {
  const spec = about.filters.find((each) => FILTER + each.name === key);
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
  const chosen = (filters ?? state.filters()).flatMap((pair) => filterWords(about, pair));
  const fixed = about.saved?.filters ?? [];
  return ["proflens", command, ...inputs, ...about.options, ...rest, ...fixed, ...chosen]
    .map(quote)
    .join(" ");
}
