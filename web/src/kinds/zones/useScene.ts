// Asks for the part of the timeline that is on the screen, and a little more.

import { usePage } from "../../context";
import { ROW } from "../../drawing/boxes";
import type { Size } from "../../drawing/canvas";
import { type Answer, useAnswer } from "../../source";
import type { Pairs } from "../../state";
import { type Frame, type Scene, zoneParams } from "./payloads";
import { type Period, tilesAround } from "./period";

const PAGE = 16;

export function useScene(
  period: Period | null,
  frame: Frame | null,
  size: Size,
  top: number,
): Answer<Scene> {
  const { about, state } = usePage();
  const params = zoneParams(state);
  if (period && size.width)
    params.push(
      ...(about.saved
        ? savedPart(period, frame)
        : [
            ...tilesAround(period, size.width),
            ...rowsAround(top, size),
            ...state.pick("open", "search"),
          ]),
    );
  const answer = useAnswer<Scene>(period && size.width ? "zones.timeline" : null, params);
  return period ? answer : { loading: true };
}

export function rowsAround(top: number, { height }: Size): Pairs {
  const first = Math.max(0, Math.floor(top / ROW / PAGE) - 1) * PAGE;
  return [
    ["top", `${first}`],
    ["rows", `${(Math.ceil(height / ROW / PAGE) + 3) * PAGE}`],
  ];
}

/** A saved page has the whole run coarsely, and finely a frame with as much again on each side. */
function savedPart({ start, span }: Period, frame: Frame | null): Pairs {
  if (!frame) return [];
  const from = Number(start - BigInt(frame.start));
  const isNear = from >= -frame.span - 100 && from + span <= 2 * frame.span + 100;
  return isNear ? [["frame", `${frame.index}`]] : [];
}
