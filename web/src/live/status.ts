// Asks the server, again and again, how its input is getting on.

import { useEffect, useRef, useState } from "preact/hooks";
import { request } from "../source";

export interface Status {
  /** A file is `still` until it is seen to grow. `gone` is for a server that does not answer. */
  state: "still" | "waiting" | "live" | "ended" | "failed" | "gone";
  /** It changes with the profile that questions are answered from, and is 0 before the first. */
  version: number;
  paused: boolean;
  /** Whether more has been read than that profile holds. */
  behind: boolean;
  /** Seconds since anything arrived. */
  quiet: number;
  name: string;
  error: string | null;
}

const BRISK_MS = 300;
const SLOW_MS = 1000;

export const askStatus = () => request<Status>("live", []);

/** Gives the latest status, and a function that pauses or resumes. */
export function useStatus(isPolling: boolean): [Status | null, (paused: boolean) => void] {
  const [status, setStatus] = useState<Status | null>(null);
  // Requests take turns, so that an older status never replaces a newer one.
  const turn = useRef<Promise<unknown>>(Promise.resolve());
  const inTurn = (ask: () => Promise<Status>) => {
    const told = turn.current.then(ask).catch(() => null);
    turn.current = told;
    return told.then((now) => {
      setStatus((before) => {
        const isSettled =
          before?.state === "still" || (before?.state === "ended" && !before.behind);
        const next = now ?? (isSettled ? before : before && { ...before, ...GONE });
        return JSON.stringify(next) === JSON.stringify(before) ? before : next;
      });
      return now;
    });
  };
  useEffect(() => {
    if (!isPolling) return;
    let timer: number | undefined;
    let isOver = false;
    const poll = async () => {
      const now = document.hidden ? undefined : await inTurn(askStatus);
      if (isOver) return;
      // A recording that has ended may yet be joined by a process, or be replaced.
      const isBrisk = now?.state === "live" || now?.state === "waiting";
      timer = setTimeout(poll, isBrisk ? BRISK_MS : SLOW_MS);
    };
    poll();
    return () => {
      isOver = true;
      clearTimeout(timer);
    };
  }, [isPolling]);
  const pause = (paused: boolean) =>
    inTurn(() => request(paused ? "live/pause" : "live/resume", [], { method: "POST" }));
  return [status, pause];
}

const GONE = { state: "gone", error: "proflens is no longer running." } as const;
