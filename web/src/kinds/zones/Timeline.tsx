import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { matcher, select, usePage } from "../../context";
import { pictureSaver, useDownload } from "../../download";
import { ROW } from "../../drawing/boxes";
import { penOf, useSize } from "../../drawing/canvas";
import { useKeys } from "../../keys";
import { Answered } from "../../parts/Answered";
import { Tooltip } from "../../parts/Tooltip";
import { type Changes, update } from "../../state";
import { draw, type Hit, hitAt, RULER, type Shot, scaleOf, topOf } from "./draw";
import { HitFacts } from "./HitFacts";
import type { Band, Frame, Scene } from "./payloads";
import { around, atFrame, moved, type Period, parsePeriod, periodText } from "./period";
import { useScene } from "./useScene";

// A gesture reaches the URL when it has rested this long, as browsers limit how often it may change.
const REST_MS = 150;
const DRAG = 3;
const PANS: Record<string, number> = { ArrowLeft: -0.2, ArrowRight: 0.2 };
const SCROLLS: Record<string, number> = { ArrowUp: -3, ArrowDown: 3 };

/** The period on the screen, and a way to move it at once. It is null until the frame is known. */
function usePeriod(frame: Frame | null | undefined) {
  const { about, state } = usePage();
  const run = about.new.duration ?? 0;
  const place = state.pick("frame", "period").join();
  const [draft, setDraft] = useState<{ place: string; period: Period } | null>(null);
  const fitted = frame ? around(BigInt(frame.start), frame.span) : around(0n, run);
  const kept = parsePeriod(state.get("period")) ?? (frame === undefined ? null : fitted);
  const isMoving = draft?.place === place;
  const period = isMoving ? draft.period : kept;
  // Several events can come between two drawings.
  const latest = useRef(period);
  latest.current = period;
  // The frame is pinned, or in a live profile a worse one would take its place.
  const changes = (to: Period): Changes => ({
    period: periodText(to),
    ...(frame && !state.get("frame") ? { frame: `${frame.index}` } : {}),
  });
  useLayoutEffect(() => {
    if (!isMoving) return setDraft(null);
    const timer = setTimeout(() => {
      update(changes(draft.period), state.get("period") !== null);
      setDraft(null);
    }, REST_MS);
    return () => clearTimeout(timer);
  }, [draft, place]);
  const move = (scale: number, pivot: number, shift = 0) => {
    if (!latest.current) return;
    latest.current = moved(latest.current, run, scale, pivot, shift);
    setDraft({ place, period: latest.current });
  };
  return { period, move, jump: (to: Period) => update(changes(to)) };
}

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

  const scroll = (by: number) => holder.current?.scrollBy(0, by);
  useKeys([
    {
      keys: ["+", "=", "-"],
      help: "Zoom in or out",
      run: (key) => move(key === "-" ? 2 : 0.5, 0.5),
    },
    { keys: Object.keys(PANS), help: "Move in time", run: (key) => move(1, 0, PANS[key]) },
    { keys: Object.keys(SCROLLS), help: "Scroll", run: (key) => scroll(SCROLLS[key] * ROW) },
  ]);

  const under = (event: MouseEvent): Hit | null => {
    const corner = canvas.current?.getBoundingClientRect();
    if (!shot || !corner) return null;
    return hitAt(shot, event.clientX - corner.left, event.clientY - corner.top);
  };
  const isOpened = (band: Band) => state.all("open").includes(`${band.thread}`);
  const canFold = (band: Band) =>
    !about.saved && (band.more_lanes + band.more_traces > 0 || isOpened(band));
  const fold = (band: Band) => {
    const others = state.all("open").filter((thread) => thread !== `${band.thread}`);
    update({ open: isOpened(band) ? others : [...others, `${band.thread}`] });
  };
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
  const onWheel = (event: WheelEvent) => {
    if (event.altKey) scroll(event.deltaY);
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      move(1, 0, (event.deltaX || event.deltaY) / size.width);
    else {
      // A pinch comes as small steps with Ctrl.
      const pace = event.deltaMode ? 0.1 : event.ctrlKey ? 0.01 : 0.003;
      move(Math.exp(Math.max(-1, Math.min(1, event.deltaY * pace))), event.offsetX / size.width);
    }
    event.preventDefault();
  };
  // The details might move the boxes under a double click, so they wait for one.
  const clickTimer = useRef(0);
  const onClick = (event: MouseEvent) => {
    const hit = press.current?.isDrag ? null : under(event);
    clearTimeout(clickTimer.current);
    if (!scene || !hit) return;
    if (hit.kind === "frame") update(atFrame(scene.frames.number[hit.index]));
    if (hit.kind === "band" && canFold(hit.band)) fold(hit.band);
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

function Outline({ shot, box }: { shot: Shot; box: number }) {
  const { start, end, row } = shot.scene.boxes;
  const [left, right] = [start[box], end[box]].map(scaleOf(shot));
  const top = topOf(shot, row[box]) + shot.top;
  const style = { left: `${left}px`, top: `${top}px`, width: `${right - left}px` };
  return <div class="outline" style={{ ...style, height: `${ROW - 1}px` }} />;
}
