// Reads filters as they are typed on the command line.

import type { About } from "./payloads";
import { type Changes, FILTER, type Pairs, type State } from "./state";

function wordsOf(text: string): string[] {
  const words = text.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
}

/** Text before any flag is a pattern to focus on. Throws for an unknown flag or a missing value. */
export function parseFilters(about: About, text: string): Pairs {
  const words = wordsOf(text).flatMap((word) => word.match(/^(--[\w-]+)=(.*)$/s)?.slice(1) ?? word);
  const isFlag = (word: string) => /^--?[a-z]/.test(word);
  if (!words.some(isFlag)) return text.trim() ? [["f.focus", text.trim()]] : [];
  const bare = words.splice(0, words.findIndex(isFlag));
  const pairs: Pairs = bare.length ? [["f.focus", bare.join(" ")]] : [];
  while (words.length) {
    const flag = words.shift() ?? "";
    if (flag === "--at" && about.has.includes("lives") && words.length) {
      pairs.push(["metric", "live"], ["at", words.shift() ?? ""]);
      continue;
    }
    const spec = about.filters.find((s) => [s.flag, s.opposite, ...s.aliases].includes(flag));
    if (!spec) throw new Error(`This profile has no filter ${flag}.`);
    // Up to the next flag, so that a pattern with spaces needs no quotes.
    const next = words.findIndex((word, index) => index > 0 && isFlag(word));
    const taken = spec.placeholder ? words.splice(0, next < 0 ? words.length : next) : [];
    if (spec.placeholder && !taken.length) throw new Error(`${flag} needs a value: ${spec.help}`);
    pairs.push([
      FILTER + spec.name,
      spec.placeholder ? taken.join(" ") : `${flag !== spec.opposite}`,
    ]);
  }
  return pairs;
}

/** A filter that takes one value replaces the one before. */
export function adding(about: About, state: State, pairs: Pairs): Changes {
  const changes: Record<string, string[]> = {};
  for (const [key, value] of pairs) {
    const repeats = about.filters.find((spec) => FILTER + spec.name === key)?.repeats;
    changes[key] = [...new Set([...(repeats ? (changes[key] ?? state.all(key)) : []), value])];
  }
  return changes;
}

/** A pattern for this name and no other. */
export const exactly = (name: string) => `re:^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
