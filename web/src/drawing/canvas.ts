// A canvas that is sharp at any pixel density, and text that fits a box.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Size {
  width: number;
  height: number;
}

const LAST_IN_PATH = /\/([^/:]{3,})$/;
const LAST_QUALIFIED = /[\w>)](?:\.|::)(?!dart$)([\w$'<>]{3,}(?:\.?\(\w*\))?)$/;

export const FONT = "12px system-ui, sans-serif";

export function useSize<T extends HTMLElement>(): [RefObject<T | null>, Size] {
  const element = useRef<T | null>(null);
  const [size, setSize] = useState({ width: 0, height: 0, density: 1 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    const measure = () => {
      const { clientWidth: width, clientHeight: height } = target;
      const now = { width, height, density: devicePixelRatio };
      setSize((was) => (JSON.stringify(was) === JSON.stringify(now) ? was : now));
    };
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    addEventListener("resize", measure);
    measure();
    return () => {
      observer.disconnect();
      removeEventListener("resize", measure);
    };
  }, []);
  return [element, size];
}

/** Clears the canvas, and gives a pen that works in CSS pixels. */
export function penOf(canvas: HTMLCanvasElement | null, size: Size) {
  const pen = canvas?.getContext("2d");
  if (!canvas || !pen) return null;
  canvas.width = Math.round(size.width * devicePixelRatio);
  canvas.height = Math.round(size.height * devicePixelRatio);
  canvas.style.width = `${size.width}px`;
  canvas.style.height = `${size.height}px`;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = FONT;
  pen.textBaseline = "middle";
  return pen;
}

/** A qualified name loses its qualifiers first, and then its end. Gives the width used. */
export function drawLabel(
  pen: CanvasRenderingContext2D,
  text: string,
  x: number,
  y: number,
  room: number,
): number {
  if (room < 20) return 0;
  let shown = text.slice(0, 400);
  let width = pen.measureText(shown).width;
  const last = width > room && (shown.match(LAST_IN_PATH) ?? shown.match(LAST_QUALIFIED))?.[1];
  const whole = last ? `…${last}` : shown;
  if (last) [shown, width] = [whole, pen.measureText(whole).width];
  for (let kept = Math.floor((whole.length * room) / width); width > room; kept--) {
    if (kept < 3) return 0;
    shown = `${(last || whole).slice(0, kept)}…`;
    width = pen.measureText(shown).width;
  }
  pen.fillText(shown, x, y);
  return width;
}
