// A canvas that is sharp at any pixel density, and text that fits a box.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Size {
  width: number;
  height: number;
}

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

/** Cuts the middle, which suits a qualified name. Gives the width used. */
export function drawLabel(
  pen: CanvasRenderingContext2D,
  text: string,
  x: number,
  y: number,
  room: number,
): number {
  if (room < 18) return 0;
  let shown = text.slice(0, 400);
  let width = pen.measureText(shown).width;
  for (let kept = Math.floor((shown.length * room) / width); width > room; kept--) {
    if (kept < 3) return 0;
    const head = Math.floor(kept * 0.4);
    shown = `${text.slice(0, head)}…${text.slice(text.length - (kept - head) + 1)}`;
    width = pen.measureText(shown).width;
  }
  pen.fillText(shown, x, y);
  return width;
}
