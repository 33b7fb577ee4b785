import { Facts } from "../../parts/Tooltip";
import { count, duration, number, shownName } from "../../units";
import { frameOf, type Hit, type Shot, shareOfFrame } from "./draw";
import { instant } from "./period";

/** What the tooltip says of a part of the timeline. */
export function HitFacts(props: {
  shot: Shot;
  hit: Exclude<Hit, { kind: "band" }>;
  onClick?: string;
}) {
  const { shot, hit, onClick = "for details" } = props;
  const { boxes, frames, names, start } = shot.scene;
  const { index } = hit;
  const at = (time: number) => ["At", instant(BigInt(start) + BigInt(time))] as const;
  if (hit.kind === "trace") {
    const { name, low, high, time } = hit.trace;
    const values = new Set([low[index], high[index]].map((value) => number(value, 6)));
    return (
      <>
        <strong>{shownName(name)}</strong>
        <Facts rows={[["Value", [...values].join(" to ")], at(time[index])]} />
      </>
    );
  }
  if (hit.kind === "frame")
    return (
      <>
        <strong>Frame {frames.number[index]}</strong>
        {frames.slow[index] && <span class="worse"> slow</span>}
        <Facts
          rows={[
            ["Time", duration(frames.end[index] - frames.start[index])],
            at(frames.start[index]),
          ]}
        />
      </>
    );
  const [name, zones] = [shownName(names[boxes.name[index]]), boxes.zones[index]];
  const share = shareOfFrame(shot, index);
  return (
    <>
      <strong>{zones > 1 ? `${count(zones, "zone")}, such as ${name}` : name}</strong>
      <Facts
        rows={[
          ["Time", duration(boxes.busy[index])],
          share !== "" && ["Share", `${share} of frame ${frames.number[frameOf(shot, index)]}`],
          at(boxes.start[index]),
        ]}
      />
      {!boxes.emphasis[index] && <p class="dim">Left out by the filters</p>}
      <p class="dim">Click {onClick}, double-click to zoom</p>
    </>
  );
}
