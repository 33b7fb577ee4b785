import { useState } from "preact/hooks";
import { matcher, select, usePage } from "../context";
import { weightOf } from "../drawing/boxes";
import { Answered, Nothing } from "../parts/Answered";
import { type Column, Grid } from "../parts/Grid";
import type { Flame } from "../payloads";
import { amount, percent, place } from "../units";
import { changeClass, changeColumns } from "./Table";
import { Breadcrumbs, keyOf, labelOf, TreeToolbar, useFlame, useShape, zoomTo } from "./trees";

interface Row {
  node: number;
  /** Only a fork indents, so that a long chain of calls stays on the screen. */
  indent: number;
  isOpen: boolean;
}

const OPEN_SHARE = 0.05;
const MOST_ROWS = 1000;

export function CallTree() {
  return (
    <>
      <TreeToolbar isPicture={false} />
      <Answered answer={useFlame()}>
        {(tree) => (weightOf(tree, 0) ? <Outline tree={tree} /> : <Nothing />)}
      </Answered>
    </>
  );
}

function Outline({ tree }: { tree: Flame }) {
  const page = usePage();
  const { state } = page;
  const [root, children] = useShape(tree);
  const [chosen, setChosen] = useState<Record<string, boolean>>({});
  const matches = matcher(state);
  const isMatch = tree.name.map((_, node) => matches?.(keyOf(tree, node)) ?? false);
  const hasMatch = tree.name.map(() => false);
  for (let node = hasMatch.length - 1; node > 0; node--)
    hasMatch[tree.parent[node]] ||= hasMatch[node] || isMatch[node];
  const isHeavy = (node: number) => weightOf(tree, node) >= OPEN_SHARE * weightOf(tree, root);

  const rows: Row[] = [];
  const waiting = children[root].map((node) => ({ node, indent: 0 })).reverse();
  for (let next = waiting.pop(); next && rows.length < MOST_ROWS; next = waiting.pop()) {
    const { node, indent } = next;
    const isOpen = chosen[tree.id[node]] ?? (matches ? hasMatch[node] : isHeavy(node));
    rows.push({ node, indent, isOpen });
    const below = isOpen ? children[node].toReversed() : [];
    const isFork = below.length > 1 || children[tree.parent[node]].length > 1;
    waiting.push(...below.map((child) => ({ node: child, indent: indent + Number(isFork) })));
  }
  const open = (row: Row, isOpen: boolean) => setChosen({ ...chosen, [tree.id[row.node]]: isOpen });
  const { unit, old, total, self } = tree;
  const compared = ({ node }: Row) => ({
    old: old?.total[node] ?? 0,
    new: total[node],
    significant: old?.significant[node] ?? false,
  });
  const amounts: Column<Row>[] = old
    ? changeColumns(unit, rows, compared)
    : [
        {
          title: "Total",
          value: ({ node }) => total[node],
          show: ({ node }) => amount(total[node], unit),
          bar: ({ node }) => total[node] / total[root],
        },
        { title: "%", value: ({ node }) => percent(total[node], total[0]) },
        {
          title: "Self",
          value: ({ node }) => self[node],
          show: ({ node }) => (self[node] ? amount(self[node], unit) : ""),
        },
      ];
  const name = (row: Row) => (
    <span style={{ paddingLeft: `${Math.min(row.indent, 30) * 14}px` }}>
      <button
        type="button"
        class="twisty"
        tabIndex={-1}
        aria-label={row.isOpen ? "Close" : "Open"}
        disabled={!children[row.node].length && Boolean(tree.id[row.node])}
        onClick={(event) => {
          event.stopPropagation();
          if (tree.id[row.node]) open(row, !row.isOpen);
          else zoomTo(tree, tree.parent[row.node]);
        }}
      >
        {row.isOpen && children[row.node].length ? "▾" : "▸"}
      </button>
      {isMatch[row.node] ? (
        <mark>{labelOf(page, tree, row.node)}</mark>
      ) : (
        labelOf(page, tree, row.node)
      )}
    </span>
  );
  return (
    <>
      <Breadcrumbs tree={tree} root={root} />
      <div class="scroll">
        <Grid
          isMain
          rows={rows}
          onOpen={open}
          onSelect={({ node }) => tree.id[node] && select(keyOf(tree, node))}
          isSelected={({ node }) => tree.name[node] === state.get("name")}
          rowClass={(row) => (old ? changeClass(compared(row)) : "")}
          columns={[
            ...amounts,
            { title: "Name", kind: "name", value: ({ node }) => tree.name[node], show: name },
            { title: "File", kind: "place", value: ({ node }) => place(keyOf(tree, node)) },
          ]}
        />
        {waiting.length > 0 && <p class="notice">Close a branch, or zoom in, to see the rest.</p>}
      </div>
    </>
  );
}
