import { useEffect, useState } from "preact/hooks";
import { PageContext, selected } from "./context";
import { useKeys } from "./keys";
import { Details } from "./parts/Details";
import { FilterBar } from "./parts/FilterBar";
import { Header } from "./parts/Header";
import { Strip } from "./parts/Strip";
import { Toast } from "./parts/Toast";
import type { About } from "./payloads";
import { partOf } from "./recording/parts";
import { useAnswer } from "./source";
import { update, useUrlState } from "./state";
import { type View, viewsOf } from "./views";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export function App({ first }: { first: About }) {
  // A live profile gains threads, problems and length.
  const whole = useAnswer<About>("about", []).data ?? first;
  const state = useUrlState();
  const about = partOf(whole, state.get("kind"));
  const [isSystemDark, setSystemDark] = useState(prefersDark.matches);
  useEffect(() => prefersDark.addEventListener("change", (now) => setSystemDark(now.matches)), []);
  const theme = state.get("theme");
  const isDark = theme ? theme === "dark" : isSystemDark;
  // At once, since canvases read the theme's colours as they are drawn.
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  const page = { about, state, isDark, isDiff: about.old !== null && !state.get("side") };
  const views = viewsOf(page);
  const view = views.find((each) => each.id === state.get("view")) ?? views[0];
  const chosen = selected(state);
  return (
    <PageContext.Provider value={page}>
      <Header view={view} />
      <FilterBar />
      {about.has.includes("times") && !view.hasTimeline && <Strip />}
      <Tabs views={views} current={view} />
      <div class="workspace">
        <main aria-label={view.title}>
          <view.Body />
        </main>
        {chosen && <Details of={chosen} />}
      </div>
      <Toast />
    </PageContext.Provider>
  );
}

function Tabs({ views, current }: { views: View[]; current: View }) {
  const open = (view: View) => update({ view: view === views[0] ? null : view.id });
  const keys = views.map((_, index) => `${index + 1}`);
  useKeys([{ keys, help: "Go to a view", run: (key) => open(views[Number(key) - 1]) }]);
  return (
    <div class="tabs" role="tablist">
      {views.map((view) => (
        <button
          key={view.id}
          type="button"
          role="tab"
          aria-selected={view === current}
          onClick={(event) => {
            open(view);
            event.currentTarget.blur();
          }}
        >
          {view.title}
        </button>
      ))}
    </div>
  );
}
