import { usePage } from "../../context";
import { Answered } from "../../parts/Answered";
import { Card } from "../../parts/Controls";
import { ofFrame } from "../../recording/selection";
import { useAnswer } from "../../source";
import { update } from "../../state";
import { change, count, duration, number, shownName } from "../../units";
import { Hint } from "./FrameGraph";
import { type Frames, zoneParams } from "./payloads";
import { around, atFrame, periodText } from "./period";

export function Spikes() {
  const answer = useAnswer<Frames>("zones.frames", zoneParams(usePage().state));
  return (
    <Card title="Slow frames" more={{ view: "frames" }}>
      <Answered answer={answer}>
        {(frames) => (
          <>
            {frames.hint && <Hint frames={frames} />}
            {frames.count > 0 && <Findings frames={frames} />}
          </>
        )}
      </Answered>
    </Card>
  );
}

function Findings({ frames }: { frames: Frames }) {
  const slow = frames.slow + frames.sustained;
  const isRecording = usePage().about.parts.length > 0;
  const show = (frame: number) =>
    update(isRecording ? { ...ofFrame(frames.process, frame), view: null } : atFrame(frame));
  return (
    <>
      <p>
        <strong class={slow ? "worse" : ""}>
          {slow ? number(slow) : "None"} of {count(frames.count, "frame")}
        </strong>{" "}
        {slow > 1 ? "stand" : "stands"} out. The median is {duration(frames.median)}, and the
        longest {duration(frames.max)}.
      </p>
      {frames.worst
        .filter((frame) => frame.slow)
        .map(({ index, duration: time, usual, words: [cause, ...details] }) => (
          <button key={index} type="button" class="spike" onClick={() => show(index)}>
            <span>Frame {index}</span>
            <strong>{duration(time)}</strong>
            <span class={cause.style}>{cause.text}</span>
            <span />
            <span class="worse">{change(time - usual, "nanoseconds")}</span>
            <span class="dim">{details.map(({ text }) => text).join(" · ")}</span>
          </button>
        ))}
      {frames.pauses.map(({ after, start, duration: time, cause }) => {
        const period = periodText(around(BigInt(start), time, 0.25));
        const open = () => update({ ...atFrame(after), period });
        return (
          <button key={after} type="button" class="spike" onClick={open}>
            <span>After {after}</span>
            <strong>{duration(time)}</strong>
            <span class="strong">
              a pause between frames{cause !== null && `, spent in ${shownName(cause)}`}
            </span>
          </button>
        );
      })}
    </>
  );
}
