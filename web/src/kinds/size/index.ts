import { options } from "../../command";
import { metricOf, type Page } from "../../context";
import type { Additions } from "..";
import { Dependencies, HeaviestDependencies } from "./Dependencies";
import { Objects } from "./Objects";
import { Packages } from "./Packages";
import { Why } from "./Why";

const dependencies = {
  id: "deps",
  title: "Dependencies",
  Body: Dependencies,
  command: (page: Page) => ["deps", ...options(page, { level: "-b" })],
};
const objects = {
  id: "objects",
  title: "Objects",
  Body: Objects,
  command: ({ state }: Page) => [
    "objects",
    ...(state.get("sort") === "total" ? ["--sort", "total"] : []),
  ],
};

export function size(page: Page): Additions {
  const { has } = page.about;
  return {
    views: [
      ...(has.includes("deps") ? [dependencies] : []),
      ...(has.includes("objects") ? [objects] : []),
    ],
    findings: has.includes("deps")
      ? [HeaviestDependencies]
      : metricOf(page).groupings.includes("package")
        ? [Packages]
        : [],
    details: has.includes("why") ? [Why] : [],
  };
}
