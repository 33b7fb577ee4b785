// The header's indicator of a growing input, with its controls.

import { useEffect } from "preact/hooks";
import { usePage } from "../context";
import { saveFile } from "../download";
import { useKeys } from "../keys";
import { toast } from "../parts/Toast";
import { refresh, urlOf, useAnswer } from "../source";
import "./live.css";
import { type Status, useStatus } from "./status";

interface Retained {
  frames: number;
  frames_dropped: number;
  zones_dropped: number | null;
  real_number: number | null;
}

const QUIET_SECONDS = 5;
const count = (number: number) => number.toLocaleString("en");

function wording({ state, paused, behind, quiet, error }: Status): [string, string] {
  if (state === "gone") return ["Disconnected", error ?? ""];
  if (state === "failed") return ["Stopped", error ?? ""];
  if (paused && (state !== "ended" || behind))
    return ["Paused", state === "ended" ? "the input has ended" : "still reading"];
  if (state === "ended") return ["Ended", ""];
  if (state === "waiting") return ["Waiting", "the input started again"];
  const silence = quiet < 120 ? `${quiet} s` : `${Math.floor(quiet / 60)} min`;
  return ["Live", quiet < QUIET_SECONDS ? "" : `nothing new for ${silence}`];
}

export function Live() {
  const { about } = usePage();
  const [status, pause] = useStatus(!about.saved);
  // The page was drawn from the first version, or from a later one.
  const version = Math.max(1, status?.version ?? 1);
  useEffect(() => void (version > 1 && refresh()), [version]);
  const isShown = status !== null && status.state !== "still";
  const canPause =
    isShown && (["live", "waiting"].includes(status.state) || (status.paused && status.behind));
  const toggle = () => pause(!status?.paused);
  useKeys(canPause ? [{ keys: ["l"], help: "Pause or resume live updates", run: toggle }] : []);
  const isCapture = about.format === "despiker";
  const [label, note] = isShown ? wording(status) : [];
  return (
    <>
      {label && (
        <span class="live" data-state={label.toLowerCase()} title={note}>
          <output aria-label="Input">{label}</output>
          {note && <span class="dim">{note}</span>}
        </span>
      )}
      {canPause && (
        <button type="button" class="pause" onClick={toggle}>
          {status.paused ? "Resume" : "Pause"}
        </button>
      )}
      {isCapture && !about.saved && <Dropped />}
      {isCapture && isShown && status.state !== "gone" && (
        <button type="button" onClick={saveCapture}>
          Save capture
        </button>
      )}
    </>
  );
}

async function saveCapture(): Promise<void> {
  const response = await fetch(urlOf("live/capture")).catch(() => null);
  if (response?.ok) saveFile(await response.blob(), "capture.despiker");
  else toast(response ? (await response.json()).error : "proflens is no longer running.");
}

function Dropped() {
  const { state } = usePage();
  const frame = state.pick("frame").filter(([, number]) => /^\d+$/.test(number));
  const framing = state.pick("f.frame_zone", "f.frame_level");
  const { data } = useAnswer<Retained>("retained", [...framing, ...frame]);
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
