import type { ComponentChildren } from "preact";
import { PageContext, usePage } from "../context";
import type { Kind } from "../payloads";
import { imply } from "../state";
import { partOf, toPart } from "./parts";

/** What is inside is about this part, if there is one, and a click there switches to it. */
export function Part(props: { kind: Kind; metric?: string; children: ComponentChildren }) {
  const { kind, metric, children } = props;
  const page = usePage();
  const about = partOf(page.about, kind);
  if (about.kind !== kind) return null;
  const changes = { ...toPart(page, kind), ...(metric ? { metric, by: null } : {}) };
  const isBorrowed = Object.keys(changes).length > 0;
  return (
    <PageContext.Provider value={{ ...page, about, state: page.state.after(changes), isBorrowed }}>
      <div onClickCapture={() => imply(changes)}>{children}</div>
    </PageContext.Provider>
  );
}
