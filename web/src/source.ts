// Where answers come from: the server, or a set that was saved in the page.

import { useContext, useEffect, useLayoutEffect, useState } from "preact/hooks";
import { PageContext } from "./context";
import type { Pairs } from "./state";

/** A saved page does not hold the answer. */
export class NotSaved extends Error {}

type Saved = { question: string; params: Pairs; answer: unknown }[];

// A saved answer for the whole tree or table also serves for a part or another order of it.
const REFINEMENTS = ["zoom", "sort", "line"];
const MOST_REMEMBERED = 40;
const LONGEST_WAIT = 400;

const token = new URLSearchParams(location.search).get("token") ?? "";
const remembered = new Map<string, unknown>();
const refreshers = new Set<() => void>();
const embedded = document.getElementById("answers")?.textContent;
const saved = embedded ? unpack(embedded) : null;
let generation = 0;

function keyOf(question: string, params: Pairs): string {
  const sorted = new URLSearchParams(params);
  sorted.sort();
  return `${question}?${sorted}`;
}

async function unpack(text: string): Promise<Map<string, unknown>> {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const answers: Saved = await new Response(stream).json();
  return new Map(answers.map((each) => [keyOf(each.question, each.params), each.answer]));
}

export const urlOf = (path: string, params: Pairs = []) =>
  `/${path}?${new URLSearchParams([...params, ["token", token]])}`;

export async function request<T>(path: string, params: Pairs, init?: RequestInit): Promise<T> {
  const cutOff = (error: unknown) => {
    throw init?.signal?.aborted ? error : new Error("proflens is no longer running.");
  };
  const response = await fetch(urlOf(path, params), init).catch(cutOff);
  if (response.ok) return response.json().catch(cutOff);
  throw new Error((await response.json().catch(() => ({ error: response.statusText }))).error);
}

export async function ask<T>(question: string, params: Pairs, signal?: AbortSignal): Promise<T> {
  if (!saved) return request(`api/${question}`, params, { signal });
  const answers = await saved;
  const plain = params.filter(([key]) => !REFINEMENTS.includes(key));
  const answer = answers.get(keyOf(question, params)) ?? answers.get(keyOf(question, plain));
  if (answer === undefined) throw new NotSaved();
  const { error } = answer as { error?: unknown };
  if (typeof error === "string") throw new Error(error);
  return answer as T;
}

const pending = new Set<Promise<unknown>>();

function awaited<T>(answer: Promise<T>): Promise<T> {
  const done = () => pending.delete(answer);
  pending.add(answer);
  answer.then(done, done);
  return answer;
}

async function othersAnswered(): Promise<void> {
  const pause = (time: number) => new Promise((resolve) => setTimeout(resolve, time));
  await pause(0);
  await Promise.race([Promise.allSettled([...pending]), pause(LONGEST_WAIT)]);
}

/** The profile has grown: everything on the screen is asked for again. */
export function refresh(): void {
  generation += 1;
  remembered.clear();
  for (const refresher of refreshers) refresher();
}

export interface Answer<T> {
  /** While a new one is on its way, the one before. */
  data?: T;
  error?: Error;
  loading: boolean;
}

/** A null question is not asked. One that `canWait` lets the others be answered first. */
export function useAnswer<T>(question: string | null, own: Pairs, canWait = false): Answer<T> {
  const shown = useContext(PageContext)?.about;
  const isOfPart = shown?.parts.length && !question?.startsWith("recording.");
  const part: Pairs = isOfPart ? [["kind", shown.kind]] : [];
  const params = [...own, ...part];
  const key = question && keyOf(question, params);
  // An old answer can stand in for a new one only if it is about the same.
  const topic = `${question} ${part}`;
  const [settled, settle] = useState<{
    key?: string;
    topic?: string;
    generation?: number;
    data?: T;
    error?: Error;
  }>({});
  const [, setGeneration] = useState(generation);
  useEffect(() => {
    const refresher = () => setGeneration(generation);
    refreshers.add(refresher);
    return () => void refreshers.delete(refresher);
  }, []);
  // A slow answer is not given up for a newer profile, or a live view might never get one.
  const isStale = settled.key === key && settled.generation !== generation;
  useLayoutEffect(() => {
    if (!question || !key || (settled.key === key && settled.generation === generation)) return;
    const about = { key, topic, generation };
    if (remembered.has(key)) return settle({ ...about, data: remembered.get(key) as T });
    const control = new AbortController();
    const asked = () => ask<T>(question, params, control.signal);
    (canWait ? othersAnswered().then(asked) : awaited(asked())).then(
      (data) => {
        if (about.generation === generation) remembered.set(key, data);
        if (remembered.size > MOST_REMEMBERED) remembered.delete([...remembered.keys()][0]);
        if (!control.signal.aborted) settle({ ...about, data });
      },
      (error) => control.signal.aborted || settle({ ...about, error }),
    );
    return () => control.abort();
  }, [key, settled.generation, isStale]);
  if (!key || settled.topic !== topic) return { loading: Boolean(key) };
  const loading = settled.key !== key;
  return { data: settled.data, error: loading ? undefined : settled.error, loading };
}
