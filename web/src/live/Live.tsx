// The header's indicator of a growing input, with its controls.

import { useEffect } from "preact/hooks";
import { usePage } from "../context";
import { saveFile } from "../download";
import { useKeys } from "../keys";
import { toast } from "../parts/Toast";
import { refresh, urlOf } from "../source";
import { Dropped } from "./Dropped";
import "./live.css";
import { type Status, useStatus } from "./status";

const QUIET_SECONDS = 5;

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
      {isCapture && !about.saved && <Dropped />}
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
