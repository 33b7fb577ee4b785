import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import UPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { usePage } from "../context";
import { pictureSaver, useDownload } from "../download";
import { FONT, useSize } from "../drawing/canvas";
import { themeColour } from "../drawing/colours";
import { amount, tick } from "../units";
import { Swatch } from "./Controls";
import { Facts, type Spot, Tooltip } from "./Tooltip";

export interface Line {
  name: string;
  colour: string;
  /** One for each period. */
  values: (number | null)[];
}

export interface PlotProps {
  /** The bounds of the periods: one more than there are values. */
  edges: number[];
  lines: Line[];
  unit: string;
  height: number;
  mode?: "lines" | "stacked" | "percent";
  /** How a place on the x axis is written. It is a time unless this says otherwise. */
  formatX?: (x: number) => string;
  hideX?: boolean;
  /** The rest is dimmed. */
  period?: [number, number] | null;
  /** Upright rules at `x`, and level ones at `y`. */
  marks?: { x?: number; y?: number; label: string }[];
  /** Dots on single values. One with a label is ringed. */
  pins?: { x: number; y: number; colour: string; label?: string }[];
  onDrag?: (from: number, until: number) => void;
  onPick?: (x: number, index: number) => void;
  tooltip?: (index: number) => ComponentChildren;
  isMain?: boolean;
}

const ROUND = Array.from({ length: 24 }, (_, p) => [1, 2, 5].map((m) => m * 10 ** (p - 4))).flat();
const POWERS_OF_2 = Array.from({ length: 60 }, (_, power) => 2 ** power);

/** Back to front, each as a step that lasts to the last edge. */
function layers({ lines, edges, mode = "stacked" }: PlotProps): Line[] {
  const totals = edges
    .slice(1)
    .map((_, i) => lines.reduce((sum, l) => sum + (l.values[i] ?? 0), 0));
  const below = totals.map(() => 0);
  const stack = (value: number | null, index: number) => {
    below[index] += value ?? 0;
    return mode === "percent" ? below[index] / (totals[index] || 1) : below[index];
  };
  return lines
    .map((line) => (mode === "lines" ? line : { ...line, values: line.values.map(stack) }))
    .map((line) => ({ ...line, values: [...line.values, line.values.at(-1) ?? null] }))
    .reverse();
}

function drawOver(plot: UPlot, { period, marks = [], pins = [] }: PlotProps): void {
  const { ctx: pen, bbox } = plot;
  const [right, bottom, dots] = [bbox.left + bbox.width, bbox.top + bbox.height, devicePixelRatio];
  const at = (x: number) => Math.max(bbox.left, Math.min(right, plot.valToPos(x, "x", true)));
  pen.save();
  if (period) {
    pen.fillStyle = themeColour("veil");
    pen.fillRect(bbox.left, bbox.top, at(period[0]) - bbox.left, bbox.height);
    pen.fillRect(at(period[1]), bbox.top, right - at(period[1]), bbox.height);
  }
  pen.fillStyle = themeColour("text");
  pen.font = FONT.replace("12", `${11 * dots}`);
  pen.textBaseline = "top";
  for (const { x, y, label } of [
    ...marks,
    ...(period ?? []).map((x) => ({ x, y: 0, label: "" })),
  ]) {
    const isRight = x === undefined || at(x) > right - 130 * dots;
    const top = x === undefined ? plot.valToPos(y ?? 0, "y", true) : bbox.top;
    if (top < bbox.top) continue;
    if (x === undefined) pen.fillRect(bbox.left, top, bbox.width, dots);
    else pen.fillRect(at(x), top, dots, bottom - top);
    pen.textAlign = isRight ? "right" : "left";
    pen.fillText(
      label,
      (x === undefined ? right : at(x)) + (isRight ? -5 : 5) * dots,
      top + 2 * dots,
    );
  }
  for (const { x, y, colour, label } of pins) {
    const [left, top] = [at(x), plot.valToPos(y, "y", true)];
    pen.beginPath();
    pen.arc(left, top, (label ? 4.5 : 2.5) * dots, 0, 2 * Math.PI);
    pen.fillStyle = colour;
    pen.fill();
    if (!label) continue;
    pen.fillStyle = pen.strokeStyle = themeColour("text");
    pen.lineWidth = 1.5 * dots;
    pen.stroke();
    const side = left > right - 130 * dots ? -1 : 1;
    pen.textAlign = side < 0 ? "right" : "left";
    pen.fillText(label, left + 8 * side * dots, Math.max(0, top - 12 * dots));
  }
  pen.restore();
}

export function Plot(props: PlotProps) {
  const { edges, lines, unit, height, mode = "stacked", formatX = tick, hideX } = props;
  const { isDark } = usePage();
  const [holder, { width }] = useSize<HTMLDivElement>();
  const [hover, setHover] = useState<{ at: Spot; index: number } | null>(null);
  const latest = useRef(props);
  latest.current = props;
  useDownload(props.isMain ? pictureSaver(() => holder.current?.querySelector("canvas")) : null);
  const content = JSON.stringify([edges, lines, props.period, props.marks, props.pins]);
  useLayoutEffect(() => {
    if (!holder.current || !width) return;
    const drawn = layers(props);
    // The labels of marks go above the data.
    const headroom = props.marks?.length && mode !== "percent" ? 1 + 20 / (height - 44) : 1.04;
    const axis = {
      font: FONT.replace("12", "11"),
      stroke: themeColour("dim"),
      grid: { stroke: themeColour("faint"), width: 1 },
      ticks: { show: false },
    };
    const formatY = (y: number) => (mode === "percent" ? `${y * 100}%` : amount(y, unit));
    const plot = new UPlot(
      {
        width,
        height,
        padding: [6, 24, hideX ? 6 : 0, 0],
        legend: { show: false },
        cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: 4 } },
        scales: {
          x: { time: false },
          y: { range: (_, low, high) => [Math.min(0, low), high > 0 ? high * headroom : 1] },
        },
        axes: [
          {
            ...axis,
            size: hideX ? 0 : 22,
            gap: 4,
            space: 90,
            incrs: ROUND.filter((step) => step >= 1),
            values: (_, xs) => xs.map((x) => (hideX ? "" : formatX(x))),
          },
          {
            ...axis,
            size: 72,
            space: 22,
            incrs: unit === "bytes" && mode !== "percent" ? POWERS_OF_2 : ROUND,
            values: (_, ys) => ys.map(formatY),
          },
        ],
        series: [
          {},
          ...drawn.map(({ colour }) => ({
            stroke: colour,
            fill: mode === "lines" ? undefined : colour,
            width: mode === "lines" ? 1.5 : 0,
            points: { show: false },
            paths: UPlot.paths.stepped?.({ align: 1 }),
          })),
        ],
        hooks: {
          draw: [(self) => drawOver(self, latest.current)],
          setSelect: [
            (self) => {
              const { left, width } = self.select;
              const [from, until] = [left, left + width].map((x) => self.posToVal(x, "x"));
              self.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
              if (width > 3) latest.current.onDrag?.(from, until);
            },
          ],
        },
      },
      [edges, ...drawn.map((line) => line.values)],
      holder.current,
    );
    const under = (event: MouseEvent): [number, number] => {
      const x = plot.posToVal(event.clientX - plot.over.getBoundingClientRect().left, "x");
      const index = edges.findLastIndex((edge) => edge <= x);
      return [x, Math.max(0, Math.min(edges.length - 2, index))];
    };
    let pressedAt = 0;
    plot.over.onmousedown = (event) => {
      pressedAt = event.clientX;
    };
    plot.over.onmouseup = (event) =>
      Math.abs(event.clientX - pressedAt) <= 3 && latest.current.onPick?.(...under(event));
    plot.over.onmousemove = (event) => setHover({ at: event, index: under(event)[1] });
    plot.over.onmouseleave = () => setHover(null);
    return () => plot.destroy();
  }, [content, width, height, mode, unit, isDark]);
  return (
    <>
      <div class="plot" ref={holder} style={{ height: `${height}px` }} />
      {hover && hover.index < edges.length - 1 && (
        <Tooltip at={hover.at}>
          {props.tooltip?.(hover.index) ?? <Values {...props} index={hover.index} />}
        </Tooltip>
      )}
    </>
  );
}

function Values({ edges, lines, unit, formatX, index }: PlotProps & { index: number }) {
  return (
    <>
      <strong>{formatX ? formatX(edges[index]) : amount(edges[index], "nanoseconds")}</strong>
      <Facts
        rows={lines.toReversed().map(({ name, colour, values }) => [
          name,
          <>
            <Swatch colour={colour} />
            {amount(values[index] ?? 0, unit)}
          </>,
        ])}
      />
    </>
  );
}
