// What each kind of profile adds to the page.

import type { FunctionComponent } from "preact";
import type { Page } from "../context";
import type { Key, Kind } from "../payloads";
import type { View } from "../views";
import { heap } from "./heap";
import { samples } from "./samples";
import { size } from "./size";
import { zones } from "./zones";

export interface Additions {
  views?: View[];
  /** Cards that lead the overview. */
  findings?: FunctionComponent[];
  /** Cards in the details of a row. */
  details?: FunctionComponent<{ of: Key }>[];
}

const KINDS: Record<Kind, (page: Page) => Additions> = { heap, size, samples, zones };

const additions = (page: Page) => KINDS[page.about.kind](page);
export const ownViews = (page: Page) => additions(page).views ?? [];
export const findings = (page: Page) => additions(page).findings ?? [];
export const detailSections = (page: Page) => additions(page).details ?? [];
