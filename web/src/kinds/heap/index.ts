import { MEASURE, options } from "../../command";
import type { Page } from "../../context";
import type { Additions } from "..";
import { Charts, chartsCommand } from "./Charts";
import { Histograms } from "./Histograms";
import { Leaks } from "./Leaks";
import "./heap.css";

const charts = { id: "charts", title: "Charts", Body: Charts, command: chartsCommand };
const histograms = {
  id: "blocks",
  title: "Sizes and lifetimes",
  Body: Histograms,
  command: (page: Page) => ["top", ...options(page, MEASURE)],
  caveat: () => "No command draws histograms; this ranks the same blocks.",
};

export function heap({ about }: Page): Additions {
  if (!about.has.includes("lives")) return {};
  const hasSizes = about.filters.some((spec) => spec.name === "size");
  return { views: hasSizes ? [charts, histograms] : [charts], findings: [Leaks] };
}
