import type { FunctionComponent } from "preact";
import { MEASURE, options } from "../command";
import type { Page } from "../context";
import { ownViews } from "../kinds";
import { recording } from "../recording";
import { CallTree } from "./CallTree";
import { Overview } from "./Overview";
import { FlameGraph, Treemap } from "./Picture";
import { RANKINGS, Table } from "./Table";
import { TREE_FLAGS } from "./trees";

export interface View {
  id: string;
  title: string;
  Body: FunctionComponent;
  /** The command that gives the same, and its own options. Files and filters are added. */
  command: (page: Page) => string[];
  /** What the command cannot say of the view. */
  caveat?: (page: Page) => string | undefined;
  /** Whether it has a timeline of its own, in place of the one above every view. */
  hasTimeline?: boolean;
}

const overview = (page: Page) => [
  page.isDiff ? "diff" : "top",
  ...options(page, { ...MEASURE, by: "-b" }),
];

function table(page: Page): string[] {
  const sort = RANKINGS.includes(page.state.get("sort") ?? "") ? { sort: "--sort" } : undefined;
  return [...overview(page), ...options(page, { ...sort })];
}

const picture = (to: string) => (page: Page) => [
  ...["export", "--to", to, "-o", `${to}.svg`],
  ...options(page, { ...MEASURE, ...TREE_FLAGS }),
];

const tree = (page: Page) =>
  page.isDiff
    ? ["diff", "--sort", "total", ...options(page, { ...MEASURE, by: "-b" })]
    : ["tree", ...options(page, { ...MEASURE, ...TREE_FLAGS })];

const ofZoom = ({ state }: Page) =>
  state.get("zoom") ? "It shows the whole tree, without the zoom." : undefined;
const ofTree = (page: Page) => (page.isDiff ? "It lists the changes as a table." : ofZoom(page));

export function viewsOf(page: Page): View[] {
  const isSize = page.about.kind === "size";
  const pictures = [
    {
      id: "flame",
      title: "Flame graph",
      Body: FlameGraph,
      command: picture("flamegraph"),
      caveat: ofZoom,
    },
    { id: "treemap", title: "Treemap", Body: Treemap, command: picture("treemap"), caveat: ofZoom },
  ];
  return [
    ...(page.about.parts.length && !page.isDiff ? [recording] : []),
    { id: "overview", title: "Overview", Body: Overview, command: overview },
    ...(isSize ? pictures.reverse() : pictures),
    { id: "table", title: "Table", Body: Table, command: table },
    {
      id: "tree",
      title: isSize ? "Tree" : "Call tree",
      Body: CallTree,
      command: tree,
      caveat: ofTree,
    },
    ...(page.isDiff ? [] : ownViews(page)),
  ];
}
