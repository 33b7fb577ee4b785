// Draws the tracks of a recording, and finds what is under the pointer.

import { ROW } from "../drawing/boxes";
import { drawLabel, FONT } from "../drawing/canvas";
import { fill, nameColour, quiet, seriesColour, themeColour } from "../drawing/colours";
import * as zones from "../kinds/zones/draw";
import { duration, size } from "../units";
import { briefName } from "./names";
import type { CpuTrack, FramesTrack, MemoryTrack, Track, Tracks } from "./payloads";

type Pen = CanvasRenderingContext2D;

const { RULER, scaleOf, topOf } = zones;
export const [HEAP, RESIDENT] = [seriesColour(2), seriesColour(3)];
const [NORMAL, SLOW] = [seriesColour(4), seriesColour(5)];
const REACH = 4;

export interface Shot extends zones.Shot {
  tracks: Tracks;
  folded: string[];
  selection: { period: [number, number]; label: string } | null;
  hint: string;
}

/** `index` is a step, a frame's place in its track, or the place of a zone's box. */
export type Hit = { track: Track } & (
  | { kind: "heading" }
  | { kind: "step" | "frame"; index: number }
  | { kind: "zones"; hit: Exclude<zones.Hit, { kind: "band" }> }
);

export function sceneOf({ start, zones }: Tracks): zones.Shot["scene"] {
  const boxes = { row: [], start: [], end: [], name: [], zones: [], busy: [], emphasis: [] };
  return {
    ...(zones ?? { bands: [], rows: 0, names: [], boxes, traces: [] }),
    start,
    frames: { number: [], start: [], end: [], slow: [] },
  };
}

export const bandOf = ({ scene }: Shot, track: Track) =>
  track.kind === "zones" ? scene.bands.find((band) => band.thread === track.thread) : undefined;

export function hitAt(shot: Shot, x: number, y: number): Hit | null {
  const row = Math.floor((y - topOf(shot, 0)) / ROW);
  const track = shot.tracks.tracks.find((each) => each.row <= row && row < each.row + each.rows);
  if (!track || y < RULER) return null;
  if (row === track.row) return { track, kind: "heading" };
  if (track.kind === "zones") {
    const hit = zones.hitAt(shot, x, y);
    return hit && hit.kind !== "band" ? { track, kind: "zones", hit } : null;
  }
  const at = scaleOf(shot);
  if (track.kind === "frames") {
    const { start, end, slow } = track.course;
    const within = (reach: number) => (_: number, index: number) =>
      at(start[index]) - reach <= x && x <= at(end[index]) + reach;
    // A spike can be a pixel wide, so the pointer need only come near it.
    const isNarrow = (index: number) => at(end[index]) - at(start[index]) < 2 * REACH;
    const index = [
      start.findIndex((time, i) => slow[i] && isNarrow(i) && within(REACH)(time, i)),
      start.findIndex(within(0)),
      start.findIndex(within(REACH)),
    ].find((found) => found >= 0);
    return index === undefined ? null : { track, kind: "frame", index };
  }
  const index = shot.tracks.edges.findLastIndex((edge) => at(edge) <= x);
  const isInside = index >= 0 && index < shot.tracks.edges.length - 1;
  if (!isInside || (track.kind === "cpu" && track.course.function[index] < 0)) return null;
  return { track, kind: "step", index };
}

export function draw(pen: Pen, shot: Shot): void {
  const seen = shot.tracks.tracks.filter(
    ({ row, rows }) => topOf(shot, row + rows) > RULER && topOf(shot, row) < shot.size.height,
  );
  zones.drawBoxes(pen, shot);
  for (const trace of shot.scene.traces) zones.drawTrace(pen, shot, trace);
  const notes = seen.map((track) => {
    if (track.kind === "frames") return drawFrames(pen, shot, track);
    if (track.kind === "memory") return drawMemory(pen, shot, track);
    return track.kind === "cpu" ? drawCpu(pen, shot, track) : [];
  });
  drawVeil(pen, shot, seen);
  for (const [index, track] of seen.entries()) drawHeading(pen, shot, track, notes[index]);
  zones.drawRuler(pen, shot);
  drawSelection(pen, shot);
}

/** A word beside a track's title, perhaps after a swatch. */
type Note = [text: string, colour?: string];

function areaOf(shot: Shot, track: Track) {
  const bottom = topOf(shot, track.row + track.rows) - 2;
  return { bottom, height: (track.rows - 1) * ROW - 3 };
}

/** The places of the spans that are on the screen. */
function visible(shot: Shot, start: number[], end: number[]): number[] {
  const at = scaleOf(shot);
  return [...end.keys()].filter((i) => at(end[i]) > 0 && at(start[i]) < shot.size.width);
}

const visibleSteps = (shot: Shot) => visible(shot, shot.tracks.edges, shot.tracks.edges.slice(1));

function drawFrames(pen: Pen, shot: Shot, track: FramesTrack): Note[] {
  const { number, start, end, slow } = track.course;
  const [at, { bottom, height }] = [scaleOf(shot), areaOf(shot, track)];
  const places = visible(shot, start, end);
  const longest = Math.max(0, ...places.map((index) => end[index] - start[index]));
  for (const index of places) {
    const [left, time] = [at(start[index]), end[index] - start[index]];
    const room = at(end[index]) - left;
    const width = Math.max(slow[index] ? 2 : 1, room - (room > 3 ? 1 : 0));
    const tall = Math.max(1.5, (height * time) / (longest || 1));
    const isWide = width > 60;
    const pale = fill(slow[index] ? 40 : 235, 1, shot.isDark);
    pen.fillStyle = isWide ? pale : slow[index] ? SLOW : NORMAL;
    pen.fillRect(left, bottom - tall, width, tall);
    pen.fillStyle = themeColour("text");
    const x = Math.max(left, 0) + 5;
    const labels = isWide ? [`Frame ${number[index]}  ${duration(time)}`, `${number[index]}`] : [];
    const label = labels.find((text) => x + pen.measureText(text).width < left + width - 3);
    if (label) pen.fillText(label, x, bottom - (tall < 16 ? tall + 8 : 9));
  }
  return places.length ? [[`up to ${duration(longest)}`]] : [];
}

function drawMemory(pen: Pen, shot: Shot, track: MemoryTrack): Note[] {
  const { edges } = shot.tracks;
  const { heap, resident } = track.course;
  const [at, { bottom, height }, steps] = [scaleOf(shot), areaOf(shot, track), visibleSteps(shot)];
  const [mostHeap, mostResident] = [heap, resident].map((values) =>
    Math.max(0, ...steps.map((step) => values[step])),
  );
  if (!mostHeap && !mostResident) return [];
  const scale = height / Math.max(mostHeap, mostResident);
  for (const [values, colour, alpha] of [
    [resident, RESIDENT, "24"],
    [heap, HEAP, "80"],
  ] as const) {
    const [line, area] = [new Path2D(), new Path2D()];
    area.moveTo(at(edges[steps[0]]), bottom);
    for (const step of steps)
      for (const x of [at(edges[step]), at(edges[step + 1])]) {
        const y = bottom - values[step] * scale;
        area.lineTo(x, y);
        if (values[step]) line.lineTo(x, y);
        else line.moveTo(x, y);
      }
    area.lineTo(at(edges[steps[steps.length - 1] + 1]), bottom);
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [colour + alpha, colour, 1];
    pen.fill(area);
    pen.stroke(line);
  }
  return [
    [`live heap, up to ${size(mostHeap)}`, HEAP],
    ...(mostResident ? [[`resident, up to ${size(mostResident)}`, RESIDENT] as Note] : []),
  ];
}

function drawCpu(pen: Pen, shot: Shot, track: CpuTrack): Note[] {
  const { edges } = shot.tracks;
  const { busy, function: running, functions } = track.course;
  const [at, { bottom, height }] = [scaleOf(shot), areaOf(shot, track)];
  const steps = visibleSteps(shot).filter((step) => running[step] >= 0);
  const colours = functions.map(({ name }) => nameColour(name, shot.isDark, 1.15));
  const edge = (step: number) => Math.round(at(edges[step]) * devicePixelRatio) / devicePixelRatio;
  const amounts = functions.map(() => 0);
  for (const step of steps) {
    const { name } = functions[running[step]];
    const tall = Math.max(2, (height * busy[step]) / 100);
    amounts[running[step]] += busy[step];
    pen.globalAlpha = shot.matches && !shot.matches(name) ? 0.25 : 1;
    pen.fillStyle = busy[step] ? colours[running[step]] : quiet(shot.isDark);
    pen.fillRect(edge(step), bottom - tall, edge(step + 1) - edge(step), tall);
  }
  pen.globalAlpha = 1;
  const isAlike = (a: number, b: number) => running[a] === running[b] && !busy[a] === !busy[b];
  let first = steps[0];
  for (const [place, step] of steps.entries()) {
    if (steps[place + 1] === step + 1 && isAlike(step, step + 1)) continue;
    const [left, name] = [Math.max(0, edge(first)), briefName(functions[running[step]])];
    const room = Math.min(shot.size.width, edge(step + 1)) - left - 10;
    pen.fillStyle = themeColour(busy[step] ? "text" : "dim");
    if (room > (busy[step] ? 50 : 90))
      drawLabel(pen, busy[step] ? name : `waits in ${name}`, left + 5, bottom - 9, room);
    first = steps[place + 1];
  }
  return [...amounts.keys()]
    .filter((index) => amounts[index])
    .sort((a, b) => amounts[b] - amounts[a])
    .slice(0, 4)
    .map((index) => [briefName(functions[index]), colours[index]]);
}

export function titleOf(track: Track): string {
  if (track.kind === "process") return track.process;
  if (track.kind === "frames") return "Frames";
  if (track.kind === "memory") return "Memory";
  const name = track.name.replace(` in ${track.process}`, "");
  return `${track.kind === "cpu" ? "CPU" : "Zones"} · ${name}`;
}

function drawHeading(pen: Pen, shot: Shot, track: Track, notes: Note[]): void {
  const [y, { width }] = [topOf(shot, track.row), shot.size];
  const isProcess = track.kind === "process";
  pen.fillStyle = themeColour("bar");
  if (isProcess) pen.fillRect(0, y, width, ROW);
  pen.fillStyle = themeColour("line");
  if (track.row && !isProcess) pen.fillRect(0, y, width, 1);
  pen.fillStyle = themeColour(track.is_marked ? "text" : "dim");
  pen.font = `600 ${FONT}`;
  const twisty = isProcess ? (shot.folded.includes(`${track.source}`) ? "▸ " : "▾ ") : "";
  let x = 20 + drawLabel(pen, twisty + titleOf(track), 6, y + 11, width / 2);
  pen.font = FONT;
  const band = bandOf(shot, track);
  pen.fillStyle = themeColour("accent");
  if (band) pen.fillText(zones.foldedText(band), x, y + 11);
  for (const [text, colour] of isProcess ? [[track.name]] : notes) {
    if (x > width - 80) break;
    if (colour) {
      pen.fillStyle = colour;
      pen.fillRect(x, y + 6, 9, 9);
      x += 13;
    }
    pen.fillStyle = themeColour("dim");
    x += drawLabel(pen, text, x, y + 11, width - x - 6) + 12;
  }
}

function drawVeil(pen: Pen, shot: Shot, seen: Track[]): void {
  const { width } = shot.size;
  const [left, right] = shot.selection?.period.map(scaleOf(shot, "0")) ?? [0, width];
  pen.fillStyle = themeColour("veil");
  pen.globalAlpha = 0.65;
  for (const track of seen) {
    const [top, height] = [topOf(shot, track.row), track.rows * ROW];
    pen.fillRect(0, top, track.is_marked ? Math.max(0, left) : width, height);
    if (track.is_marked) pen.fillRect(right, top, width + 4 - right, height);
  }
  pen.globalAlpha = 1;
}

function drawSelection(pen: Pen, shot: Shot): void {
  const { selection, size } = shot;
  const y = 1.5 * ROW - 0.5;
  if (!selection) {
    pen.fillStyle = themeColour("dim");
    drawLabel(pen, shot.hint, 6, y, size.width - 12);
    return;
  }
  const [left, right] = selection.period.map(scaleOf(shot, "0"));
  pen.fillStyle = themeColour("bar");
  pen.fillRect(left, ROW, right - left, ROW - 1);
  pen.fillStyle = themeColour("accent");
  for (const x of [left - 1, right]) pen.fillRect(Math.round(x), ROW, 1, size.height);
  const [from, to] = [Math.max(left, 0), Math.min(right, size.width)];
  const { width } = pen.measureText(selection.label);
  const beside =
    to + width + 12 < size.width ? Math.max(to, 0) + 6 : Math.min(from, size.width) - width - 6;
  pen.fillStyle = themeColour("text");
  pen.fillText(selection.label, to - from > width + 10 ? (from + to - width) / 2 : beside, y);
}
