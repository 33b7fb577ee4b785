import { MEASURE, options } from "../command";
import type { View } from "../views";
import { RecordingView } from "./RecordingView";

export const recording: View = {
  id: "timeline",
  title: "Timeline",
  Body: RecordingView,
  hasTimeline: true,
  command: (page) => ["top", ...options(page, MEASURE)],
  caveat: () => "No command draws the timeline; this ranks the selection in one part.",
};
