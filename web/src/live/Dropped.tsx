// Says what was dropped from a long capture.

import { useEffect, useRef } from "preact/hooks";
import { usePage } from "../context";
import { toast } from "../parts/Toast";
import { ask, useAnswer } from "../source";
import { type Pairs, update } from "../state";

interface Retained {
  frames: number;
  frames_dropped: number;
  zones_dropped: number | null;
  real_number: number | null;
  kept_number: number | null;
}

const count = (number: number) => number.toLocaleString("en");

/** Dropping frames renumbers the rest, and the user should go on looking at the same one. */
function useSameFrame(frame: string | undefined, framing: Pairs, data?: Retained): void {
  const chosen = useRef<{ frame?: string; real?: number | null }>({});
  useEffect(() => {
    if (chosen.current.frame !== frame || chosen.current.real == null)
      chosen.current = { frame, real: data?.real_number };
    const { real } = chosen.current;
    if (!data || real == null || real === data.real_number) return;
    const control = new AbortController();
    ask<Retained>("retained", [...framing, ["real", `${real}`]], control.signal).then(
      ({ kept_number: kept }) => {
        if (kept === null) toast("That frame was dropped. Pause to keep one on the screen.");
        update({ frame: kept === null ? null : `${kept}` }, true);
      },
      () => {},
    );
    return () => control.abort();
  }, [frame, data?.real_number]);
}

export function Dropped() {
  const { state } = usePage();
  const frame = state.pick("frame").filter(([, number]) => /^\d+$/.test(number));
  const framing = state.pick("f.frame_zone", "f.frame_level");
  const { data, loading } = useAnswer<Retained>("retained", [...framing, ...frame]);
  useSameFrame(frame[0]?.[1], framing, loading ? undefined : data);
  if (!data || !(data.frames_dropped || data.zones_dropped)) return null;
  const { frames, frames_dropped: dropped, zones_dropped: zones } = data;
  return (
    <>
      <button type="button" class="badge" popovertarget="dropped">
        {dropped ? `${count(dropped)} frames` : `${count(zones ?? 0)} zones`} dropped
      </button>
      <div id="dropped" popover="auto">
        <h2>
          {dropped
            ? `${count(frames)} of ${count(frames + dropped)} frames are kept`
            : "The latest zones are kept"}
        </h2>
        <p>
          To bound memory, only the slowest frames, their neighbours and the latest stay.
          {zones ? ` ${count(zones)} zones were dropped.` : ""} Totals and percentiles are of what
          is kept, so they lean towards slow frames.
        </p>
        <p>
          Frames are numbered as they are kept
          {frame.length > 0 && data.real_number !== null
            ? `: frame ${frame[0][1]} was the program's frame ${data.real_number}.`
            : "."}{" "}
          After each gap, the variable <code>(resumes at frame)</code> has the real number.
        </p>
        <p class="dim">
          <code>PROFLENS_MAX_LIVE_EVENTS</code> raises the limit, and <code>--save FILE</code> or{" "}
          <code>PROFLENS_SAVE</code> writes everything to disk.
        </p>
      </div>
    </>
  );
}
