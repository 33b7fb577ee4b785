// Draws a scene at any scale, and finds what is under the pointer.

import { ROW } from "../../drawing/boxes";
import { drawLabel, FONT, type Size } from "../../drawing/canvas";
import { nameColour, quiet, seriesColour, themeColour } from "../../drawing/colours";
import { count, duration, number, percent, shownName } from "../../units";
import type { Band, Frame, Scene, Trace } from "./payloads";
import { type Period, ticksOf } from "./period";

/** The time axis and the frames, which do not scroll. */
export const RULER = 2 * ROW;
const TRACE_ROWS = 3;
const SMALL = FONT.replace("12", "11");

type Pen = CanvasRenderingContext2D;

export interface Shot {
  scene: Scene;
  period: Period;
  size: Size;
  /** How far it is scrolled down. */
  top: number;
  frame: Frame | null;
  matches: ((name: string) => boolean) | null;
  selected: string | null;
  isDark: boolean;
}

export type Hit =
  | { kind: "box" | "frame"; index: number }
  | { kind: "band"; band: Band }
  | { kind: "trace"; trace: Trace; index: number };

/** Places times that are counted from `origin`. */
export function scaleOf({ period, size, scene }: Shot, origin = scene.start) {
  const offset = Number(BigInt(origin) - period.start);
  return (time: number) =>
    Math.max(-4, Math.min(size.width + 4, ((time + offset) * size.width) / period.span));
}

export const topOf = (shot: Shot, row: number) => RULER + row * ROW - shot.top;

/** The index of the frame that a box is in. Of overlapping frames, the open one comes first. */
export function frameOf({ scene: { frames, boxes }, frame }: Shot, box: number): number {
  const holds = (index: number) =>
    frames.start[index] <= boxes.start[box] && boxes.end[box] <= frames.end[index];
  const open = frames.number.indexOf(frame?.index ?? -1);
  return holds(open) ? open : frames.number.findIndex((_, index) => holds(index));
}

export function shareOfFrame(shot: Shot, box: number): string {
  const { frames, boxes } = shot.scene;
  const index = frameOf(shot, box);
  return index < 0 ? "" : percent(boxes.busy[box], frames.end[index] - frames.start[index]);
}

export function hitAt(shot: Shot, x: number, y: number): Hit | null {
  const { boxes, frames, bands, traces } = shot.scene;
  const at = scaleOf(shot);
  const nearest = (spans: Record<"start" | "end", number[]>, fits: (index: number) => boolean) => {
    let [found, least] = [-1, 3];
    spans.start.forEach((start, index) => {
      const away = fits(index) ? Math.max(at(start) - x, x - at(spans.end[index]), 0) : 9;
      if (away <= least) [found, least] = [index, away];
    });
    return found;
  };
  if (y < RULER) {
    const index = nearest(frames, () => y >= ROW);
    return index < 0 ? null : { kind: "frame", index };
  }
  const row = Math.floor((y - topOf(shot, 0)) / ROW);
  const band = bands.find((each) => each.row === row);
  if (band) return { kind: "band", band };
  const trace = traces.find((each) => each.row <= row && row < each.row + TRACE_ROWS);
  const index = trace
    ? trace.time.findLastIndex((time) => at(time) <= x + 2)
    : nearest(boxes, (box) => boxes.row[box] === row);
  return index < 0 ? null : trace ? { kind: "trace", trace, index } : { kind: "box", index };
}

export function draw(pen: Pen, shot: Shot): void {
  drawFrameBounds(pen, shot);
  drawBoxes(pen, shot);
  for (const trace of shot.scene.traces) drawTrace(pen, shot, trace);
  for (const band of shot.scene.bands) drawHeading(pen, shot, band);
  if (shot.frame) drawBlame(pen, shot, shot.frame);
  drawCutHeading(pen, shot);
  drawRuler(pen, shot);
}

const isSeen = (shot: Shot, row: number, rows = 1) =>
  topOf(shot, row + rows) > RULER && topOf(shot, row) < shot.size.height;

function drawFrameBounds(pen: Pen, shot: Shot): void {
  const { frames } = shot.scene;
  const at = scaleOf(shot);
  const [panel, line] = [themeColour("panel"), themeColour("line")];
  frames.number.forEach((index, place) => {
    const [left, right] = [at(frames.start[place]), at(frames.end[place])];
    const isOpen = index === shot.frame?.index;
    pen.fillStyle = panel;
    if (isOpen) pen.fillRect(left, RULER, right - left, shot.size.height);
    pen.fillStyle = line;
    if (isOpen || right - left > 10)
      for (const x of [left - 1, right]) pen.fillRect(Math.round(x), RULER, 1, shot.size.height);
  });
}

export function drawBoxes(pen: Pen, shot: Shot): void {
  const { boxes, names } = shot.scene;
  const at = scaleOf(shot);
  const [ink, grey] = [themeColour("text"), quiet(shot.isDark)];
  const colours = names.map((name) => nameColour(name, shot.isDark));
  const found = shot.matches && names.map(shot.matches);
  const dot = 1 / devicePixelRatio;
  const snapped = (time: number) => Math.round(at(time) / dot) * dot;
  pen.strokeStyle = ink;
  boxes.row.forEach((row, box) => {
    const [left, right] = [snapped(boxes.start[box]), snapped(boxes.end[box])];
    if (right < 0 || left > shot.size.width || !isSeen(shot, row)) return;
    const [name, zones, passes] = [boxes.name[box], boxes.zones[box], boxes.emphasis[box] > 0];
    const y = topOf(shot, row);
    const width = Math.max(1, right - left - (zones === 1 && right - left > 3 ? 1 : 0));
    const isFound = passes && found?.[name];
    const strength = passes ? (found && !isFound ? 0.25 : 1) : 0.55;
    // A run is as solid as it is busy.
    const busy = zones > 1 ? boxes.busy[box] / (boxes.end[box] - boxes.start[box] || 1) : 1;
    pen.globalAlpha = isFound ? 1 : strength * (0.5 + 0.5 * busy);
    pen.fillStyle = passes ? colours[name] : grey;
    pen.fillRect(left, y, width, ROW - 1);
    pen.globalAlpha = 1;
    pen.fillStyle = ink;
    if (isFound || (passes && names[name] === shot.selected)) {
      pen.lineWidth = 1;
      if (width > 8) pen.strokeRect(left + 0.5, y + 0.5, width - 1, ROW - 2);
      else pen.fillRect(left, y + ROW - 3, width, 2);
    }
    if (width < 28) return;
    pen.globalAlpha = Math.max(strength, 0.45);
    const x = Math.max(left, 0) + 4;
    const room = Math.min(right, shot.size.width) - x - 4;
    const label = zones > 1 ? count(zones, "zone") : shownName(names[name]);
    const used = drawLabel(pen, label, x, y + ROW / 2, room) + 7;
    const time = duration(boxes.busy[box]);
    const more = used > 7 && room - used > 40 ? [`${time}  ${shareOfFrame(shot, box)}`, time] : [];
    const fitting = more.find((text) => pen.measureText(text).width <= room - used);
    pen.globalAlpha *= 0.72;
    if (fitting) pen.fillText(fitting, x + used, y + ROW / 2);
  });
  pen.globalAlpha = 1;
}

export function drawTrace(pen: Pen, shot: Shot, trace: Trace): void {
  if (!isSeen(shot, trace.row, TRACE_ROWS)) return;
  const at = scaleOf(shot);
  const [top, bottom] = [topOf(shot, trace.row), topOf(shot, trace.row + TRACE_ROWS) - 2];
  // The scale is the whole run's, so that a value looks unusual even when it is alone.
  const [least, most] = [Math.min(0, trace.least), Math.max(0, trace.most)];
  const level = (value: number) =>
    bottom - ((value / 2 - least / 2) / (most / 2 - least / 2 || 1)) * (bottom - top - ROW - 1);
  const line = new Path2D();
  trace.time.forEach((time, index) => {
    for (const values of [trace.high, trace.low, trace.last])
      line.lineTo(at(time), level(values[index]));
    line.lineTo(at(trace.time[index + 1] ?? trace.until), level(trace.last[index]));
  });
  const area = new Path2D(line);
  area.lineTo(at(trace.until), level(0));
  area.lineTo(at(trace.time[0] ?? trace.until), level(0));
  pen.strokeStyle = themeColour("accent");
  pen.fillStyle = `${seriesColour(4)}38`;
  pen.lineWidth = 1;
  pen.lineJoin = "round";
  pen.fill(area);
  pen.stroke(line);
  pen.fillStyle = themeColour("text");
  const used = drawLabel(pen, shownName(trace.name), 6, top + 12, shot.size.width / 2);
  pen.fillStyle = themeColour("dim");
  pen.fillText(`${number(trace.least)} to ${number(trace.most)}`, used + 14, top + 12);
}

export function foldedText(band: Band): string {
  const more = [
    band.more_lanes && count(band.more_lanes, "deeper level"),
    band.more_traces && count(band.more_traces, "more variable"),
  ].filter(Boolean);
  return more.length ? `Show ${more.join(" and ")}` : "";
}

function drawHeading(pen: Pen, shot: Shot, band: Band): void {
  if (!isSeen(shot, band.row)) return;
  const y = topOf(shot, band.row);
  pen.fillStyle = themeColour("line");
  if (band.row) pen.fillRect(0, y + 1, shot.size.width, 1);
  pen.fillStyle = themeColour("text");
  pen.font = `600 ${FONT}`;
  const used = drawLabel(pen, band.name, 6, y + 11, shot.size.width / 2);
  pen.font = FONT;
  pen.fillStyle = themeColour("accent");
  pen.fillText(foldedText(band), used + 16, y + 11);
}

/** Names the thread whose heading has been scrolled away. */
function drawCutHeading(pen: Pen, shot: Shot): void {
  const band = shot.scene.bands.findLast(({ row }) => topOf(shot, row) < RULER + ROW);
  if (!band || topOf(shot, band.row) > RULER - ROW / 2) return;
  pen.font = `600 ${FONT}`;
  const width = Math.min(pen.measureText(band.name).width + 1, shot.size.width / 3);
  const left = shot.size.width - width - 16;
  pen.fillStyle = themeColour("page");
  pen.fillRect(left, RULER, width + 16, ROW);
  pen.fillStyle = themeColour("text");
  drawLabel(pen, band.name, left + 8, RULER + ROW / 2, width);
}

function drawBlame(pen: Pen, shot: Shot, frame: Frame): void {
  const { bands } = shot.scene;
  const at = scaleOf(shot, frame.start);
  pen.fillStyle = pen.strokeStyle = themeColour("worse");
  pen.lineWidth = 2;
  for (const { thread, lane, start, duration: length } of frame.blamed) {
    const band = bands.find((each) => each.thread === thread);
    if (!band || lane >= band.lanes) continue;
    const width = Math.max(0.1, at(start + length) - at(start) - 2);
    pen.strokeRect(at(start) + 0.5, topOf(shot, band.row + 1 + lane) + 0.5, width, ROW - 2);
  }
  const late = (frame.late_start ?? 0) > 0 && bands.find(({ name }) => name === frame.thread);
  if (!late) return;
  const delay = frame.threads.find(({ name }) => name === frame.thread)?.delay ?? 0;
  const [left, right, y] = [at(0), at(delay), topOf(shot, late.row + 1)];
  pen.lineWidth = 1;
  pen.setLineDash([4, 3]);
  pen.strokeRect(left + 0.5, y + 0.5, Math.max(0, right - left - 2), ROW - 2);
  pen.setLineDash([]);
  drawLabel(pen, frame.words[0].text, left + 8, y + ROW / 2, right - left - 12);
}

export function drawRuler(pen: Pen, shot: Shot): void {
  const { period, size, scene } = shot;
  const [ink, dim, line, worse] = ["text", "dim", "line", "worse"].map(themeColour);
  pen.clearRect(0, 0, size.width, RULER);
  pen.font = SMALL;
  let free = 0;
  for (const [time, label] of ticksOf(period, size.width / 80)) {
    const x = Math.round((time * size.width) / period.span);
    if (x < free) continue;
    pen.fillStyle = line;
    pen.fillRect(x, 3, 1, ROW - 4);
    pen.fillStyle = dim;
    free = x + pen.measureText(label).width + 8;
    if (free <= size.width) pen.fillText(label, x + 4, ROW / 2);
  }
  const at = scaleOf(shot);
  const { frames } = scene;
  frames.number.forEach((index, place) => {
    const [left, right] = [at(frames.start[place]), at(frames.end[place])];
    const [isSlow, isOpen] = [frames.slow[place], index === shot.frame?.index];
    const width = Math.max(isSlow ? 2 : 1, right - left - 1);
    pen.fillStyle = isSlow ? worse : dim;
    pen.globalAlpha = isSlow && width < 20 ? 1 : 0.2;
    pen.fillRect(left, ROW + 1, width, ROW - 3);
    pen.globalAlpha = 1;
    pen.fillStyle = isSlow ? worse : ink;
    if (isOpen) pen.fillRect(left, RULER - 4, width, 2);
    const x = Math.max(left, 0) + 4;
    const time = duration(frames.end[place] - frames.start[place]);
    const labels = width > 14 ? [`Frame ${index}  ${time}`, `Frame ${index}`, `${index}`] : [];
    const label = labels.find((text) => x + pen.measureText(text).width < right - 3);
    pen.fillStyle = ink;
    if (label) pen.fillText(label, x, ROW * 1.5 - 0.5);
  });
  pen.fillStyle = line;
  pen.fillRect(0, RULER - 1, size.width, 1);
}
