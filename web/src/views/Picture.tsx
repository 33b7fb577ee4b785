import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { matcher, type Page, select, usePage } from "../context";
import { pictureSaver, useDownload } from "../download";
import { type Box, boxAt, flameBoxes, ROW, treemapBoxes, weightOf } from "../drawing/boxes";
import { drawLabel, penOf, useSize } from "../drawing/canvas";
import { stripes, themeColour } from "../drawing/colours";
import { useKeys } from "../keys";
import { Answered, Nothing } from "../parts/Answered";
import { type Spot, Tooltip } from "../parts/Tooltip";
import type { Flame } from "../payloads";
import { amount, change, percent } from "../units";
import {
  Breadcrumbs,
  colouringOf,
  keyOf,
  labelOf,
  NodeFacts,
  TreeToolbar,
  useFlame,
  useShape,
  zoomTo,
} from "./trees";

type Layout = typeof flameBoxes;

export const FlameGraph = () => <TreePicture layout={flameBoxes} />;
export const Treemap = () => <TreePicture layout={treemapBoxes} />;

function TreePicture({ layout }: { layout: Layout }) {
  return (
    <>
      <TreeToolbar isPicture />
      <Answered answer={useFlame()}>
        {(tree) => (weightOf(tree, 0) ? <Picture tree={tree} layout={layout} /> : <Nothing />)}
      </Answered>
    </>
  );
}

/** Which nodes match the search, and the share of the picture that they cover. */
function search(tree: Flame, root: number, page: Page): [boolean[] | null, string] {
  const matches = matcher(page.state);
  if (!matches) return [null, ""];
  const found = tree.name.map((_, node) => node > 0 && matches(keyOf(tree, node)));
  const isToSearch = tree.name.map((_, node) => node === root);
  let covered = 0;
  for (let node = root; node < found.length; node++) {
    if (node !== root && !isToSearch[tree.parent[node]]) continue;
    isToSearch[node] = !found[node];
    if (found[node]) covered += weightOf(tree, node);
  }
  const share = percent(covered, weightOf(tree, root));
  return [found, share ? `Matching boxes cover ${share}` : "No box matches"];
}

function Picture({ tree, layout }: { tree: Flame; layout: Layout }) {
  const page = usePage();
  const { state, isDark } = page;
  const [root, children] = useShape(tree);
  const [holder, size] = useSize<HTMLDivElement>();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [top, setTop] = useState(0);
  const [hover, setHover] = useState<{ box: Box; at: Spot } | null>(null);
  const boxes = useMemo(
    () => layout(tree, children, root, size),
    [layout, tree, children, root, size],
  );
  const [found, note] = search(tree, root, page);
  const [text, name] = [state.get("search"), state.get("name")];
  const colouring = colouringOf(page);
  const current = hover && boxes.includes(hover.box) ? hover : null;

  // Only a zoom goes back to the top.
  useLayoutEffect(() => holder.current?.scrollTo(0, 0), [tree.id[root]]);
  useLayoutEffect(() => {
    const pen = penOf(canvas.current, size);
    if (!pen) return;
    const [ink, paper] = [themeColour("text"), themeColour("page")];
    pen.translate(0, -top);
    for (const { node, x, y, width, height } of boxes) {
      if (y + height < top || y > top + size.height) continue;
      if (height > ROW || layout === treemapBoxes) {
        pen.fillStyle = paper;
        pen.fillRect(x - 0.5, y - 0.5, width + 0.5, height + 0.5);
      }
      pen.globalAlpha = found && !found[node] ? 0.4 : 1;
      let left = x + 0.25;
      const inner = width > 2 ? width - 1 : width;
      for (const [share, colour] of stripes(tree, node, colouring, isDark)) {
        pen.fillStyle = colour;
        pen.fillRect(left, y + 0.25, share * inner, height - 1);
        left += share * inner;
      }
      pen.fillStyle = ink;
      if (height >= 15) {
        const middle = y + Math.min(ROW, height) / 2;
        const used = drawLabel(
          pen,
          node === root ? tree.name[node] : labelOf(page, tree, node),
          x + 4,
          middle,
          width - 8,
        );
        const value = tree.old
          ? change(tree.total[node] - tree.old.total[node], tree.unit)
          : amount(tree.total[node], tree.unit);
        pen.globalAlpha *= 0.7;
        if (used && width - used > 84) pen.fillText(value, x + used + 11, middle);
        else if (used && height > 2 * ROW && width > 64 && !children[node].length)
          pen.fillText(value, x + 4, middle + 15);
      }
      pen.globalAlpha = 1;
      if (tree.name[node] === name || found?.[node]) {
        pen.strokeStyle = ink;
        pen.lineWidth = tree.name[node] === name ? 1.5 : 0.5;
        pen.strokeRect(x + 0.75, y + 0.75, Math.max(width - 2, 0), height - 2);
      }
    }
  }, [boxes, top, text, name, colouring, isDark]);
  useDownload(pictureSaver(() => canvas.current));

  const show = (box?: Box) => box && tree.id[box.node] && box.node && select(keyOf(tree, box.node));
  const zoom = (box?: Box) =>
    box && zoomTo(tree, tree.id[box.node] ? box.node : tree.parent[box.node]);
  const under = (event: MouseEvent) => boxAt(boxes, event.offsetX, event.offsetY + top);
  const step = (key: string) => {
    const node = current?.box.node ?? root;
    const siblings = boxes.filter(
      (box) => box.node !== root && tree.parent[box.node] === tree.parent[node],
    );
    const place = siblings.findIndex((box) => box.node === node);
    const box = {
      ArrowUp: boxes.find((each) => each.node === tree.parent[node]),
      ArrowDown: boxes.find((each) => each.node !== root && tree.parent[each.node] === node),
      ArrowLeft: siblings[place - 1],
      ArrowRight: siblings[place + 1],
    }[key];
    const frame = holder.current;
    if (!box || !frame) return;
    frame.scrollTop = Math.min(box.y, Math.max(frame.scrollTop, box.y + ROW - size.height));
    const corner = frame.getBoundingClientRect();
    const clientY = corner.top + box.y - frame.scrollTop + ROW / 2;
    setHover({ box, at: { clientX: corner.left + box.x + box.width / 2, clientY } });
  };
  useKeys([
    {
      keys: ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"],
      help: "Move between boxes",
      run: step,
    },
    { keys: ["Enter"], help: "Zoom in on the box", run: () => zoom(current?.box) },
    { keys: [" "], help: "Show the box's details", run: () => show(current?.box) },
  ]);
  // The details would move the boxes under a double click, so they wait for one.
  const clickTimer = useRef(0);
  const last = boxes.at(-1);
  return (
    <>
      <Breadcrumbs tree={tree} root={root} note={note} />
      <div class="picture" ref={holder} onScroll={(event) => setTop(event.currentTarget.scrollTop)}>
        <div style={{ height: `${layout === flameBoxes && last ? last.y + ROW : 0}px` }}>
          <canvas
            ref={canvas}
            onMouseMove={(event) => {
              const box = under(event);
              setHover(box ? { box, at: event } : null);
            }}
            onMouseLeave={() => setHover(null)}
            onClick={(event) => {
              const box = under(event);
              clearTimeout(clickTimer.current);
              if (event.detail > 1) zoom(box);
              else clickTimer.current = window.setTimeout(() => show(box), name === null ? 220 : 0);
            }}
          />
          {current && (
            <div
              class="outline"
              style={{
                left: `${current.box.x}px`,
                top: `${current.box.y}px`,
                width: `${current.box.width}px`,
                height: `${current.box.height}px`,
              }}
            />
          )}
        </div>
      </div>
      {current && (
        <Tooltip at={current.at}>
          <NodeFacts tree={tree} node={current.box.node} />
        </Tooltip>
      )}
    </>
  );
}
