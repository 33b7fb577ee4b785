// Where the nodes of a tree go in a flame graph and in a treemap.

import { hierarchy, treemap } from "d3-hierarchy";
import type { Flame } from "../payloads";
import type { Size } from "./canvas";

export interface Box {
  node: number;
  x: number;
  y: number;
  width: number;
  height: number;
}

export const ROW = 20;
const PADDING = 3;

/** In a diff, both runs count, so that what vanished has room too. */
export const weightOf = (tree: Flame, node: number) =>
  tree.total[node] + (tree.old?.total[node] ?? 0);

/** Heaviest first, and the many small ones last. */
export function childrenOf(tree: Flame): number[][] {
  const children: number[][] = tree.parent.map(() => []);
  for (let node = 1; node < children.length; node++) children[tree.parent[node]].push(node);
  const order = (node: number) => (tree.id[node] ? weightOf(tree, node) : 0);
  for (const each of children) each.sort((a, b) => order(b) - order(a));
  return children;
}

export function flameBoxes(tree: Flame, children: number[][], root: number, size: Size): Box[] {
  const scale = size.width / weightOf(tree, root);
  const boxes = [{ node: root, x: 0, y: 0, width: size.width, height: ROW }];
  for (const parent of boxes) {
    let x = parent.x;
    for (const node of children[parent.node]) {
      const width = weightOf(tree, node) * scale;
      if (width >= 0.5) boxes.push({ node, x, y: parent.y + ROW, width, height: ROW });
      x += width;
    }
  }
  return boxes;
}

export function treemapBoxes(tree: Flame, children: number[][], root: number, size: Size): Box[] {
  const boxes = [{ node: root, x: 0, y: 0, ...size }];
  for (const parent of boxes) {
    const room: [number, number] = [parent.width - 2 * PADDING, parent.height - ROW - PADDING];
    if (Math.min(...room) < 24) continue;
    // A chain of calls would use up the room with its headings, so only its end is shown.
    let fork = parent.node;
    const isAll = (node: number) => weightOf(tree, node) > 0.99 * weightOf(tree, parent.node);
    while (children[fork].some((node) => isAll(node) && children[node].some(isAll)))
      fork = children[fork][0];
    const parts = children[fork].map((node) => ({ node, value: weightOf(tree, node) }));
    const own = weightOf(tree, parent.node) - parts.reduce((sum, part) => sum + part.value, 0);
    if (!parts.length) continue;
    type Part = { node: number; value: number; children?: Part[] };
    const level = hierarchy<Part>({
      node: -1,
      value: 0,
      children: [...parts, { node: -1, value: Math.max(own, 0) }],
    }).sum((part) => part.value);
    for (const { data, x0, x1, y0, y1 } of treemap<Part>().size(room)(level).leaves()) {
      const [x, y] = [parent.x + PADDING + x0, parent.y + ROW + y0];
      if (data.node >= 0 && x1 - x0 >= 2 && y1 - y0 >= 2)
        boxes.push({ node: data.node, x, y, width: x1 - x0, height: y1 - y0 });
    }
  }
  return boxes;
}

export const boxAt = (boxes: Box[], x: number, y: number) =>
  boxes.findLast((b) => b.x <= x && x < b.x + b.width && b.y <= y && y < b.y + b.height);
