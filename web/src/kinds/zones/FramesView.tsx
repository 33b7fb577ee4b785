import { select, selected, usePage } from "../../context";
import { useKeys } from "../../keys";
import { Answered } from "../../parts/Answered";
import { Search, Toolbar } from "../../parts/Controls";
import { useAnswer } from "../../source";
import { flag, update } from "../../state";
import { Entry } from "./Entry";
import { Explanation } from "./Explanation";
import { FrameGraph } from "./FrameGraph";
import { type Move, Moves } from "./Moves";
import { type Frame, zoneParams } from "./payloads";
import { around, atFrame, periodText } from "./period";
import { Timeline } from "./Timeline";
import "./zones.css";

export function FramesView() {
  const { state } = usePage();
  const params = [...zoneParams(state), ...state.pick("frame")];
  const answer = useAnswer<{ frame: Frame | null }>("zones.frame", params);
  // Undefined until it is known whether there is one.
  const frame = answer.error ? null : answer.data?.frame;
  // The details take the explanation's place, so that the timeline stays where it is.
  const isExplained = answer.data?.frame !== null && !state.is("wide") && !selected(state);
  return (
    <div class="frames" aria-busy={answer.loading}>
      <div>
        <FrameGraph frame={frame} />
        <Steering frame={frame} isLoading={answer.loading} />
        <Timeline frame={frame} />
      </div>
      {isExplained && (
        <aside class="details explanation" aria-label="Explanation">
          <Answered answer={answer}>
            {({ frame }) => frame && <Explanation frame={frame} />}
          </Answered>
        </aside>
      )}
    </div>
  );
}

function Steering({ frame, isLoading }: { frame: Frame | null | undefined; isLoading: boolean }) {
  const { about, state } = usePage();
  const to = (number?: number | null) => (number == null ? null : atFrame(number));
  const steps: Move[] = [
    ["‹ Slow", "S", "Previous slow frame", to(frame?.steps.previous_slow)],
    ["‹", "N", "Previous frame", to(frame?.steps.previous)],
    ["›", "n", "Next frame", to(frame?.steps.next)],
    ["Slow ›", "s", "Next slow frame", to(frame?.steps.next_slow)],
    ["Worst", "w", "Worst frame", atFrame(null)],
  ];
  const blamed = frame?.blamed[0];
  const cause = blamed && around(BigInt(frame.start) + BigInt(blamed.start), blamed.duration, 0.1);
  const run = around(0n, about.new.duration ?? 0);
  const hasFrames = frame !== null || state.get("frame") !== null;
  const zooms: Move[] = [
    ["Cause", "c", "Zoom to the cause", cause ? { period: periodText(cause), lane: null } : null],
    ["Frame", "0", "Zoom to the frame", frame ? { period: null } : null],
    ["Whole run", "a", "Zoom to the whole run", { period: frame ? periodText(run) : null }],
  ];
  const explain = () => update({ wide: flag(!state.is("wide")) });
  const showCause = () => frame?.cause != null && select({ name: frame.cause });
  useKeys([
    { keys: ["e"], help: "Hide or show the explanation", run: explain },
    { keys: ["Enter"], help: "Show the cause's details", run: showCause },
  ]);
  return (
    <Toolbar>
      {hasFrames && <Moves moves={steps} />}
      {hasFrames && (
        <Entry
          label="Go to frame"
          placeholder="Go to frame"
          hotkey="g"
          value={isLoading || !frame ? (state.get("frame") ?? "") : `${frame.index}`}
          onEnter={(number) => update(atFrame(number))}
        />
      )}
      <Moves moves={hasFrames ? zooms : zooms.slice(-1)} />
      <span class="spacer" />
      <Search />
      {frame && !selected(state) && (
        <button type="button" title="Hide or show the explanation (e)" onClick={explain}>
          {state.is("wide") ? "Explain" : "Widen"}
        </button>
      )}
    </Toolbar>
  );
}
