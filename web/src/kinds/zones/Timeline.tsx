import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { matcher, select, usePage } from "../../context";
import { pictureSaver, useDownload } from "../../download";
import { ROW } from "../../drawing/boxes";
import { penOf, useSize } from "../../drawing/canvas";
import { Answered } from "../../parts/Answered";
import { Tooltip } from "../../parts/Tooltip";
import { toggle, update } from "../../state";
import { draw, type Hit, hitAt, RULER, type Shot, scaleOf, topOf } from "./draw";
import { HitFacts } from "./HitFacts";
import type { Band, Frame, Scene } from "./payloads";
import { around, atFrame } from "./period";
import { DRAG, usePeriod, useSteering } from "./steering";
import { useScene } from "./useScene";

/** Brings the lane that the state names, or else the blamed one, on to the screen. */
function useReveal(holder: HTMLElement | null, scene: Scene | undefined, frame?: Frame | null) {
  const { about, state } = usePage();
  const asked = state.get("lane")?.split(".").map(Number);
  const late = frame?.late_start ? scene?.bands.find(({ name }) => name === frame.thread) : null;
  const blamed = frame?.blamed[0];
  const [thread, lane = 0] = asked ?? [blamed?.thread ?? late?.thread, blamed?.lane];
  const band = scene?.bands.find((each) => each.thread === thread);
  const isFolded = Boolean(band?.more_lanes && lane >= band.lanes);
  useEffect(() => {
    if (!band || !holder) return;
    if (isFolded && !about.saved) update({ open: [...state.all("open"), `${thread}`] }, true);
    const y = (band.row + 1 + Math.min(lane, band.lanes)) * ROW;
    const room = holder.clientHeight - RULER;
    if (y < holder.scrollTop || y + ROW > holder.scrollTop + room)
      holder.scrollTop = Math.max(band.row * ROW, y - room * 0.7);
  }, [band?.thread, lane, frame?.index, lane < (band?.lanes ?? 0)]);
}

export function Timeline({ frame }: { frame: Frame | null | undefined }) {
  const { about, state, isDark } = usePage();
  const [holder, size] = useSize<HTMLDivElement>();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [top, setTop] = useState(0);
  const [pointer, setPointer] = useState<MouseEvent | null>(null);
  const { period, move, jump } = usePeriod(frame);
  const answer = useScene(period, frame ?? null, size, top);
  const scene = answer.data;
  useReveal(holder.current, scene, frame);

  const matches = matcher(state);
  const selected = state.get("name");
  const shot: Shot | null =
    scene && period
      ? {
          ...{ scene, period, size, top, selected, isDark },
          frame: frame ?? null,
          matches: matches && ((name) => matches({ name })),
        }
      : null;
  useLayoutEffect(() => {
    const pen = penOf(canvas.current, size);
    if (pen && shot) draw(pen, shot);
  }, [scene, period?.start, period?.span, size, top, frame, state.get("search"), selected, isDark]);
  useDownload(pictureSaver(() => canvas.current));

  const { scroll, onWheel } = useSteering(holder, size, move);

  const under = (event: MouseEvent): Hit | null => {
    const corner = canvas.current?.getBoundingClientRect();
    if (!shot || !corner) return null;
    return hitAt(shot, event.clientX - corner.left, event.clientY - corner.top);
  };
  const isOpened = (band: Band) => state.all("open").includes(`${band.thread}`);
  const canFold = (band: Band) =>
    !about.saved && (band.more_lanes + band.more_traces > 0 || isOpened(band));
  const press = useRef<{ x: number; y: number; isDrag: boolean } | null>(null);
  const onPointerMove = (event: PointerEvent) => {
    const from = event.buttons ? press.current : null;
    if (!from) return setPointer(event);
    const [x, y] = [from.x - event.clientX, from.y - event.clientY];
    if (!from.isDrag && Math.hypot(x, y) <= DRAG) return;
    press.current = { x: event.clientX, y: event.clientY, isDrag: true };
    setPointer(null);
    if (x) move(1, 0, x / size.width);
    scroll(y);
  };
  // The details might move the boxes under a double click, so they wait for one.
  const clickTimer = useRef(0);
  const onClick = (event: MouseEvent) => {
    const hit = press.current?.isDrag ? null : under(event);
    clearTimeout(clickTimer.current);
    if (!scene || !hit) return;
    if (hit.kind === "frame") update(atFrame(scene.frames.number[hit.index]));
    if (hit.kind === "band" && canFold(hit.band)) toggle("open", hit.band.thread);
    if (hit.kind !== "box") return;
    const [start, end] = [scene.boxes.start[hit.index], scene.boxes.end[hit.index]];
    const name = scene.names[scene.boxes.name[hit.index]];
    if (event.detail > 1) jump(around(BigInt(scene.start) + BigInt(start), end - start));
    else clickTimer.current = window.setTimeout(() => select({ name }), selected ? 0 : 220);
  };

  const hit = pointer && under(pointer);
  const isTarget = hit && hit.kind !== "trace" && (hit.kind !== "band" || canFold(hit.band));
  return (
    <div
      class="timeline"
      ref={holder}
      aria-busy={answer.loading}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
    >
      <div style={{ height: `${RULER + (scene?.rows ?? 0) * ROW}px` }}>
        <canvas
          ref={canvas}
          class={isTarget ? "target" : ""}
          aria-label="Zones over time"
          onPointerDown={(event) => {
            press.current = { x: event.clientX, y: event.clientY, isDrag: false };
            event.currentTarget.setPointerCapture(event.pointerId);
          }}
          onPointerMove={onPointerMove}
          onPointerLeave={() => setPointer(null)}
          onWheel={onWheel}
          onClick={onClick}
        />
        {shot && hit?.kind === "box" && <Outline shot={shot} box={hit.index} />}
        {!scene?.rows && (
          <Answered answer={answer}>
            {() => <p class="notice">There are no zones to show.</p>}
          </Answered>
        )}
      </div>
      {shot && hit && hit.kind !== "band" && (
        <Tooltip at={pointer}>
          <HitFacts shot={shot} hit={hit} />
        </Tooltip>
      )}
    </div>
  );
}

export function Outline({ shot, box }: { shot: Shot; box: number }) {
  const { start, end, row } = shot.scene.boxes;
  const [left, right] = [start[box], end[box]].map(scaleOf(shot));
  const top = topOf(shot, row[box]) + shot.top;
  const style = { left: `${left}px`, top: `${top}px`, width: `${right - left}px` };
  return <div class="outline" style={{ ...style, height: `${ROW - 1}px` }} />;
}
