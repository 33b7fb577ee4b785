import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { matcher, select, usePage } from "../context";
import { pictureSaver, useDownload } from "../download";
import { ROW } from "../drawing/boxes";
import { penOf, type Size, useSize } from "../drawing/canvas";
import { RULER } from "../kinds/zones/draw";
import { around, type Period, periodText, tilesAround } from "../kinds/zones/period";
import { DRAG, usePeriod, useSteering } from "../kinds/zones/steering";
import { Outline } from "../kinds/zones/Timeline";
import { rowsAround } from "../kinds/zones/useScene";
import { Answered } from "../parts/Answered";
import { Tooltip } from "../parts/Tooltip";
import { useAnswer } from "../source";
import { FILTER, imply, type Pairs, toggle, update } from "../state";
import { duration } from "../units";
import { bandOf, draw, type Hit, hitAt, type Shot, sceneOf, titleOf } from "./draw";
import { toPart } from "./parts";
import { recordingParams, type Track, type Tracks } from "./payloads";
import { ofFrame, ofPeriod, ofTrack, ofZone, SELECTING } from "./selection";
import { TrackFacts } from "./TrackFacts";

const HINT = "Drag below, or click a frame or zone, to see what is in it. The wheel zooms.";

/** A saved page has the whole run, and nothing finer. */
function useTracks(period: Period, size: Size, top: number) {
  const page = usePage();
  const { about, state } = page;
  const marked: Pairs = state
    .pick("f.thread", "f.process")
    .map(([key, value]) => [key.slice(FILTER.length), value]);
  const params = recordingParams(page, SELECTING);
  if (size.width && !about.saved)
    params.push(
      ...tilesAround(period, size.width),
      ...rowsAround(top, size),
      ...state.pick("open", "folded", "search"),
      ...marked,
    );
  return useAnswer<Tracks>(size.width ? "recording.tracks" : null, params);
}

/** A new selection that is off the screen is brought to the middle of it. */
function useFollowing({ start, span }: Period, selected?: [number, number]): void {
  const before = useRef(selected);
  useLayoutEffect(() => {
    const isNew = `${selected}` !== `${before.current}`;
    before.current = selected;
    if (!selected || !isNew) return;
    const [from, until] = selected;
    if (until > Number(start) && from < Number(start) + span) return;
    const middle = BigInt(Math.round((from + until - span) / 2));
    update({ period: periodText({ start: middle, span }) }, true);
  }, [`${selected}`]);
}

export function TrackCanvas({ selection }: Pick<Shot, "selection">) {
  const page = usePage();
  const { about, state, isDark } = page;
  const [holder, size] = useSize<HTMLDivElement>();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [top, setTop] = useState(0);
  const [pointer, setPointer] = useState<MouseEvent | null>(null);
  const [brush, setBrush] = useState<[number, number] | null>(null);
  const { move, jump, ...shown } = usePeriod(null);
  const period = shown.period ?? around(0n, 0);
  const { onWheel } = useSteering(holder, size, move);
  const answer = useTracks(period, size, top);
  const tracks = answer.data;
  useFollowing(period, selection?.period);

  const matches = matcher(state);
  const folded = about.saved ? [] : state.all("folded");
  const shot: Shot | undefined = tracks && {
    ...{ tracks, period, size, top, isDark, folded },
    scene: sceneOf(tracks),
    selection: brush ? { period: brush, label: duration(brush[1] - brush[0]) } : selection,
    frame: null,
    selected: null,
    matches: matches && ((name) => matches({ name })),
    hint: HINT,
  };
  const marks = JSON.stringify([shot?.selection, state.get("search")]);
  useLayoutEffect(() => {
    const pen = penOf(canvas.current, size);
    if (pen && shot) draw(pen, shot);
  }, [tracks, period.start, period.span, size, top, marks, isDark]);
  useDownload(pictureSaver(() => canvas.current));

  const placeOf = (event: MouseEvent): [number, number] => {
    const corner = canvas.current?.getBoundingClientRect();
    return [event.clientX - (corner?.left ?? 0), event.clientY - (corner?.top ?? 0)];
  };
  const timeAt = (x: number) =>
    Math.max(
      0,
      Math.min(about.new.duration ?? 0, Number(period.start) + (x / size.width) * period.span),
    );
  const under = (event: MouseEvent) => (shot ? hitAt(shot, ...placeOf(event)) : null);

  // A drag on the time axis, or with Shift, moves along it. Any other selects.
  const press = useRef<{ x: number; pans: boolean; isDrag: boolean } | null>(null);
  const brushed = (from: number, event: MouseEvent) =>
    [from, placeOf(event)[0]].map(timeAt).sort((a, b) => a - b) as [number, number];
  const onPointerDown = (event: PointerEvent) => {
    const [x, y] = placeOf(event);
    press.current = { x, pans: y < ROW || event.shiftKey, isDrag: false };
    canvas.current?.setPointerCapture(event.pointerId);
  };
  const onPointerMove = (event: PointerEvent) => {
    const [from, [x]] = [event.buttons === 1 ? press.current : null, placeOf(event)];
    if (!from) return setPointer(event);
    if (!from.isDrag && Math.abs(x - from.x) <= DRAG) return;
    from.isDrag = true;
    setPointer(null);
    if (!from.pans) return setBrush(brushed(from.x, event));
    move(1, 0, (from.x - x) / size.width);
    from.x = x;
  };
  const onPointerUp = (event: PointerEvent) => {
    const from = press.current;
    setBrush(null);
    if (!from?.isDrag || from.pans) return;
    const [start, end] = brushed(from.x, event);
    if (start < end) update(ofPeriod(state, start, end));
  };

  /** What a click on a heading does, if anything. */
  const headingAction = (track: Track): [string, () => void] | null => {
    if (!shot || about.saved) return null;
    if (track.kind === "process") return ["fold or unfold", () => toggle("folded", track.source)];
    const band = bandOf(shot, track);
    if (
      band &&
      (band.more_lanes || band.more_traces || state.all("open").includes(`${band.thread}`))
    )
      return ["show more or less", () => toggle("open", track.thread)];
    const changes = ofTrack(shot.tracks, track);
    if (!changes["f.thread"] && !changes["f.process"]) return null;
    return [`select this ${changes["f.thread"] ? "thread" : "process"}`, () => update(changes)];
  };
  const onClick = (event: MouseEvent) => {
    const hit = press.current?.isDrag ? null : under(event);
    if (!shot || !hit) return;
    const { track } = hit;
    const zoom = (spans: Record<"start" | "end", number[]>, index: number) => {
      const start = BigInt(shot.tracks.start) + BigInt(spans.start[index]);
      jump(around(start, spans.end[index] - spans.start[index], 0.25));
    };
    if (hit.kind === "heading") headingAction(track)?.[1]();
    else if (hit.kind === "zones") {
      if (hit.hit.kind !== "box") return;
      if (event.detail > 1) zoom(shot.scene.boxes, hit.hit.index);
      else update({ ...ofZone(shot.tracks, track, hit.hit.index), name: null });
    } else if (track.kind === "frames") {
      const process = shot.tracks.processes > 1 ? track.process : null;
      if (event.detail > 1) zoom(track.course, hit.index);
      else update({ ...ofFrame(process, track.course.number[hit.index]), name: null });
    } else if (track.kind === "cpu") {
      imply(toPart(page, "samples"));
      select(track.course.functions[track.course.function[hit.index]]);
    }
  };

  const hit = pointer && under(pointer);
  const action = hit?.kind === "heading" ? headingAction(hit.track) : null;
  return (
    <div
      class="timeline tracks"
      ref={holder}
      aria-busy={answer.loading}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
    >
      <div style={{ height: `${RULER + (tracks?.rows ?? 0) * ROW}px` }}>
        <canvas
          ref={canvas}
          class={
            pointer && placeOf(pointer)[1] < ROW ? "" : action || isTarget(hit) ? "target" : "brush"
          }
          aria-label={tracks?.tracks.map(titleOf).join(", ")}
          {...{ onPointerDown, onPointerMove, onPointerUp, onWheel, onClick }}
          onPointerCancel={() => setBrush(null)}
          onPointerLeave={() => setPointer(null)}
        />
        {shot && hit?.kind === "zones" && hit.hit.kind === "box" && (
          <Outline shot={shot} box={hit.hit.index} />
        )}
        {!tracks?.rows && (
          <Answered answer={answer}>
            {() => <p class="notice">There is nothing to show.</p>}
          </Answered>
        )}
      </div>
      {shot && hit && (hit.kind !== "heading" || action) && (
        <Tooltip at={pointer}>
          {hit.kind === "heading" ? (
            `Click to ${action?.[0]}`
          ) : (
            <TrackFacts shot={shot} hit={hit} />
          )}
        </Tooltip>
      )}
    </div>
  );
}

function isTarget(hit: Hit | null): boolean {
  if (hit?.kind === "zones") return hit.hit.kind === "box";
  return hit?.kind === "frame" || (hit?.kind === "step" && hit.track.kind === "cpu");
}
