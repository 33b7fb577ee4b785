import { selected, usePage } from "../context";
import { useKeys } from "../keys";
import { type Move, Moves } from "../kinds/zones/Moves";
import { around, periodText } from "../kinds/zones/period";
import { Search, Toolbar } from "../parts/Controls";
import { useAnswer } from "../source";
import { type Changes, flag, update } from "../state";
import { duration, shownName } from "../units";
import { Inside } from "./Inside";
import { type Contents, type PickedFrame, recordingParams } from "./payloads";
import "./recording.css";
import { frameIn, nameIn, noSelection, ofFrame, SELECTING } from "./selection";
import { TrackCanvas } from "./TrackCanvas";

/** The frame that is selected, or else the worst, among all those of its process. */
function useFrame() {
  const page = usePage();
  const { about, state } = page;
  const asked = frameIn(state);
  const params = recordingParams(page, SELECTING);
  if (asked) params.push(["frame", asked], ...state.pick("f.process"));
  const hasZones = about.parts.some((part) => part.kind === "zones");
  const answer = useAnswer<{ frame: PickedFrame | null }>(
    hasZones ? "recording.frame" : null,
    params,
  );
  return { ...answer, frame: answer.data?.frame };
}

export function RecordingView() {
  const page = usePage();
  const { state } = page;
  const contents = useAnswer<Contents>("recording.contents", recordingParams(page));
  const { frame, loading } = useFrame();
  const [number, zone] = [frameIn(state), state.get("f.zone")];
  const picked = frame && `${frame.index}` === number ? frame : null;
  const period = state.pick(...SELECTING).length ? (contents.data?.period ?? null) : null;
  const name = zone === null ? number && `Frame ${number}` : shownName(nameIn(zone));
  const label = period && `${name ? `${name}  ` : ""}${duration(period[1] - period[0])}`;
  const whose = state.get("f.thread") ?? state.get("f.process");
  const isWide = state.is("wide");
  return (
    <div class="frames" aria-busy={loading}>
      <div>
        <Steering frame={frame} period={period} />
        <TrackCanvas selection={period && label ? { period, label } : null} />
      </div>
      {!isWide && !selected(state) && (
        <Inside
          title={name ?? (period ? "Selection" : nameIn(whose ?? "Whole run"))}
          answer={contents}
          frame={picked}
        />
      )}
    </div>
  );
}

function Steering(props: {
  frame: PickedFrame | null | undefined;
  period: [number, number] | null;
}) {
  const { frame, period } = props;
  const { state } = usePage();
  const to = (number?: number | null): Changes | null =>
    number == null ? null : { ...ofFrame(frame?.process ?? null, number), name: null };
  const from = frame?.steps;
  const steps: Move[] = [
    ["‹ Slow", "S", "Previous slow frame", to(from?.previous_slow)],
    ["‹", "N", "Previous frame", to(from?.previous)],
    ["›", "n", "Next frame", to(from?.next)],
    ["Slow ›", "s", "Next slow frame", to(from?.next_slow)],
    ["Worst", "w", "Worst frame", to(frame?.worst)],
  ];
  const near = period && around(BigInt(period[0]), period[1] - period[0], 0.25);
  const zooms: Move[] = [
    ["Selection", "0", "Zoom to the selection", near && { period: periodText(near) }],
    ["Whole run", "a", "Zoom to the whole run", { period: null }],
  ];
  const isSelected = state.pick(...SELECTING).length > 0;
  const widen = () => update({ wide: flag(!state.is("wide")) });
  useKeys([{ keys: ["e"], help: "Hide or show what is in the selection", run: widen }]);
  return (
    <Toolbar>
      {frame && <Moves moves={steps} />}
      <Moves moves={zooms} />
      <Moves
        moves={[
          ["Deselect", "Backspace", "Select the whole run", isSelected ? noSelection() : null],
        ]}
      />
      <span class="spacer" />
      <Search />
      <button type="button" title="Hide or show what is in the selection (e)" onClick={widen}>
        {state.is("wide") ? "Explain" : "Widen"}
      </button>
    </Toolbar>
  );
}
