import { options } from "../../command";
import type { Page } from "../../context";
import type { Additions } from "..";
import { Interpreted } from "./Interpreted";
import { Threads } from "./Threads";

const threads = {
  id: "threads",
  title: "Threads",
  Body: Threads,
  command: (page: Page) => [
    ...[page.about.has.includes("times") ? "timeline" : "top", "-b", "thread"],
    ...options(page, { metric: "-m" }),
  ],
};

export const samples = ({ about }: Page): Additions => ({
  views: about.metrics[0].groupings.includes("thread") ? [threads] : [],
  findings: about.has.includes("tiers") ? [Interpreted] : [],
});
