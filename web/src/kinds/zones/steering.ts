// Moving along a timeline, with the wheel and the keys.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { usePage } from "../../context";
import { ROW } from "../../drawing/boxes";
import type { Size } from "../../drawing/canvas";
import { useKeys } from "../../keys";
import { type Changes, update } from "../../state";
import type { Frame } from "./payloads";
import { around, moved, type Period, parsePeriod, periodText } from "./period";

// A gesture reaches the URL when it has rested this long, as browsers limit how often it may change.
const REST_MS = 150;
/** A press that moves further is a drag. */
export const DRAG = 3;
const PANS: Record<string, number> = { ArrowLeft: -0.2, ArrowRight: 0.2 };
const SCROLLS: Record<string, number> = { ArrowUp: -3, ArrowDown: 3 };

/** The period on the screen, and a way to move it at once. It is null until the frame is known. */
export function usePeriod(frame: Frame | null | undefined) {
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

export function useSteering(
  holder: RefObject<HTMLElement | null>,
  size: Size,
  move: ReturnType<typeof usePeriod>["move"],
) {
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
  return { scroll, onWheel };
}
