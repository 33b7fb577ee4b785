// What the flame graph, the treemap and the call tree share.

import { useMemo } from "preact/hooks";
import { metricOf, type Page, usePage } from "../context";
import { childrenOf, weightOf } from "../drawing/boxes";
import { type Colouring, changeColour, fill, quiet, tierColour } from "../drawing/colours";
import { useKeys } from "../keys";
import { Choice, Legend, Search, Toggle, Toolbar } from "../parts/Controls";
import { Facts } from "../parts/Tooltip";
import type { Flame, Key, SentFlame } from "../payloads";
import { useAnswer } from "../source";
import { update } from "../state";
import { amount, change, percent, place, relativeChange, shownName, tierName } from "../units";

export const TREE_FLAGS = { by: "-b", invert: "--invert", collapse: "--collapse-recursion" };
const MOST_CRUMBS = 6;

export function useFlame() {
  const { state } = usePage();
  const shape = state.pick("by", "invert", "collapse", "zoom");
  const answer = useAnswer<SentFlame>("flame", [...state.selection(), ...shape]);
  return { ...answer, data: useMemo(() => answer.data && unpacked(answer.data), [answer.data]) };
}

function unpacked(tree: SentFlame): Flame {
  const id = [""];
  for (let node = 1; node < tree.key.length; node++) {
    const key = tree.key[node];
    id.push(key < 0 ? "" : `${id[tree.parent[node]]}${key.toString(36)}.`);
  }
  const labels = tree.label.map((index) => tree.labels[index]);
  return {
    ...tree,
    id,
    name: labels.map((label) => label[0]),
    file: labels.map((label) => label[1]),
    line: labels.map((label) => label[2]),
    library: labels.map((label) => label[3]),
  };
}

export const keyOf = (tree: Flame, node: number): Key => ({
  name: tree.name[node],
  file: tree.file[node],
  line: tree.line[node],
});

/** A unit inside another need not repeat its name. */
export function labelOf({ about }: Page, tree: Flame, node: number): string {
  const [name, outer] = [tree.name[node], tree.name[tree.parent[node]]];
  if (about.kind !== "size" || !tree.parent[node] || !name.startsWith(outer))
    return shownName(name);
  const rest = name.slice(outer.length).match(/^(?:::|[./])(.*)/s)?.[1];
  return rest === undefined ? name : rest === "::" || !rest ? "(top level)" : rest;
}

export function colouringOf({ about, state }: Page): Colouring {
  if (about.kind === "size") return "owner";
  return about.has.includes("tiers") && !state.is("by-name") ? "tier" : "name";
}

/** The node that is zoomed to, and each node's children. */
export function useShape(tree: Flame): [number, number[][]] {
  const zoom = usePage().state.get("zoom");
  const children = useMemo(() => childrenOf(tree), [tree]);
  // A filter may have removed the end of the path.
  let root = 0;
  for (const key of zoom?.split(".") ?? []) {
    const next = children[root].find((node) => tree.key[node] === Number.parseInt(key, 36));
    if (next === undefined || !weightOf(tree, next)) break;
    root = next;
  }
  return [root, children];
}

export const zoomTo = (tree: Flame, node: number) => update({ zoom: node ? tree.id[node] : null });

export function GroupBy() {
  const page = usePage();
  const { groupings } = metricOf(page);
  return (
    <Choice
      label="By"
      value={page.state.get("by") ?? groupings[0]}
      options={groupings}
      onChange={(by) =>
        update({ by: by === groupings[0] ? null : by, zoom: null, sort: null, name: null })
      }
    />
  );
}

export function TreeToolbar({ isPicture }: { isPicture: boolean }) {
  const { about, state, isDiff, isDark } = usePage();
  const hasTiers = about.has.includes("tiers") && isPicture && !isDiff;
  const unzoom = { zoom: null };
  let legend: [string, string][] = [];
  if (isDiff && isPicture)
    legend = [
      ["more", changeColour(1, 3, isDark)],
      ["less", changeColour(3, 1, isDark)],
      ["same, or noise", quiet(isDark)],
    ];
  else if (hasTiers && !state.is("by-name"))
    legend = about.tiers.map((tier) => [tierName(tier), tierColour(tier, isDark)]);
  else if (isPicture && about.kind !== "size" && about.has.includes("libraries"))
    legend = [["libraries", fill(255, 0.22, isDark)]];
  return (
    <Toolbar>
      <Search />
      <GroupBy />
      {about.kind !== "size" && (
        <>
          <Toggle name="invert" label="Invert" hotkey="i" also={unzoom} />
          <Toggle name="collapse" label="Collapse recursion" hotkey="r" also={unzoom} />
        </>
      )}
      {hasTiers && <Toggle name="by-name" label="Colour by name" hotkey="n" />}
      <span class="spacer" />
      <Legend entries={legend} />
    </Toolbar>
  );
}

export function Breadcrumbs({ tree, root, note }: { tree: Flame; root: number; note?: string }) {
  const page = usePage();
  const trail = [root];
  while (trail[0]) trail.unshift(tree.parent[trail[0]]);
  const skipped = Math.max(0, trail.length - MOST_CRUMBS);
  useKeys([
    { keys: ["Backspace"], help: "Zoom out a level", run: () => zoomTo(tree, tree.parent[root]) },
    { keys: ["0"], help: "Zoom all the way out", run: () => zoomTo(tree, 0) },
  ]);
  return (
    <nav class="crumbs" aria-label="Breadcrumbs">
      {[0, ...trail.slice(1 + skipped)].map((node, index) => (
        <button key={node} type="button" class="link" onClick={() => zoomTo(tree, node)}>
          {index === 1 && skipped ? `… ${skipped} more › ` : ""}
          {labelOf(page, tree, node)}
        </button>
      ))}
      <span class="dim">
        {tree.old && `${amount(tree.old.total[root], tree.unit)} → `}
        {amount(tree.total[root], tree.unit)}
        {tree.old?.per_frame && " per frame"}
        {root > 0 && `, ${percent(tree.total[root], tree.total[0])}`}
      </span>
      <span class="spacer" />
      <output>{note}</output>
    </nav>
  );
}

export function NodeFacts({ tree, node }: { tree: Flame; node: number }) {
  const { unit, old, total, self } = tree;
  const share = (value: number) => `${amount(value, unit)}  ${percent(value, total[0])}`;
  const tiers = Object.entries(tree.tiers ?? {}).filter(([, shares]) => shares[node]);
  const delta = total[node] - (old?.total[node] ?? 0);
  const verdict = old && delta && !old.significant[node] ? "  noise" : "";
  return (
    <>
      <strong>{shownName(tree.name[node])}</strong>
      <div class="dim">{place(keyOf(tree, node))}</div>
      <Facts
        rows={
          old
            ? [
                ["Old", amount(old.total[node], unit)],
                ["New", amount(total[node], unit)],
                [
                  "Change",
                  `${change(delta, unit)}  ${relativeChange(old.total[node], total[node])}${verdict}`,
                ],
                ["In itself", change(self[node] - old.self[node], unit)],
              ]
            : [
                ["Total", share(total[node])],
                ["Self", share(self[node])],
                ...tiers.map(
                  ([tier, shares]) => [tierName(tier), percent(shares[node], 1)] as const,
                ),
              ]
        }
      />
    </>
  );
}
