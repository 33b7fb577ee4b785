import { HitFacts } from "../kinds/zones/HitFacts";
import { instant } from "../kinds/zones/period";
import { Swatch } from "../parts/Controls";
import { Facts } from "../parts/Tooltip";
import { duration, place, shownName, size } from "../units";
import { HEAP, type Hit, RESIDENT, type Shot } from "./draw";

/** What the tooltip says of a place on a track. */
export function TrackFacts({ shot, hit }: { shot: Shot; hit: Exclude<Hit, { kind: "heading" }> }) {
  if (hit.kind === "zones") return <HitFacts shot={shot} hit={hit.hit} onClick="to select" />;
  const { track, index } = hit;
  const at = (time: number) => ["At", instant(BigInt(shot.tracks.start) + BigInt(time))] as const;
  if (track.kind === "frames") {
    const { number, start, end, slow } = track.course;
    return (
      <>
        <strong>Frame {number[index]}</strong>
        {slow[index] && <span class="worse"> slow</span>}
        <Facts rows={[["Time", duration(end[index] - start[index])], at(start[index])]} />
        <p class="dim">Click to select, double-click to zoom</p>
      </>
    );
  }
  const when = ["At", duration(Number(shot.tracks.start) + shot.tracks.edges[index])] as const;
  if (track.kind === "memory") {
    const level = (colour: string, bytes: number) => (
      <>
        <Swatch colour={colour} />
        {size(bytes)}
      </>
    );
    const { heap, resident } = track.course;
    return (
      <Facts
        rows={[
          ["Live heap", level(HEAP, heap[index])],
          resident[index] > 0 && ["Resident", level(RESIDENT, resident[index])],
          when,
        ]}
      />
    );
  }
  if (track.kind !== "cpu") return null;
  const [key, busy] = [
    track.course.functions[track.course.function[index]],
    track.course.busy[index],
  ];
  return (
    <>
      <strong>{shownName(key.name)}</strong>
      <div class="dim">{place(key)}</div>
      <Facts rows={[["CPU", busy ? `${busy}%` : "waiting"], when]} />
      <p class="dim">Click for details</p>
    </>
  );
}
