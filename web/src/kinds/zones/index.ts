import { options } from "../../command";
import type { Page } from "../../context";
import type { Additions } from "..";
import { FramesView } from "./FramesView";
import { Histogram } from "./Histogram";
import { Spikes } from "./Spikes";

const frames = {
  id: "frames",
  title: "Frames",
  Body: FramesView,
  hasTimeline: true,
  command: (page: Page) => [
    "frames",
    ...options(page, page.state.get("frame") ? { frame: "--show" } : { budget: "--frame-budget" }),
  ],
};

export function zones({ about }: Page): Additions {
  if (!about.has.includes("times")) return {};
  return { views: [frames], findings: [Spikes], details: [Histogram] };
}
