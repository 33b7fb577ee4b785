import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { usePage } from "../../context";
import { saveFile } from "../../download";
import { CATCH_ALL } from "../../drawing/colours";
import { parseFilters } from "../../filterText";
import { useKeys } from "../../keys";
import { Swatch } from "../../parts/Controls";
import { ask } from "../../source";
import { update } from "../../state";
import { size } from "../../units";
import { Arrange, Field, useItemKeys } from "./editing";
import {
  type Chart,
  filterText,
  freeColour,
  freeName,
  hidingOnly,
  type Live,
  OTHER,
  type Series,
} from "./layout";

// A file travels in the address of a question, which the server limits to 64 KiB.
const LONGEST_ADDRESS = 60_000;

interface Props {
  series: Series[];
  charts: Chart[];
  live?: Live;
}

export function SeriesEditor({ series, charts, live }: Props) {
  const { about, state } = usePage();
  const list = useRef<HTMLOListElement>(null);
  const [keys, rename] = useItemKeys(series);
  const change = (next: Series[], nextCharts = charts) =>
    update({
      series: JSON.stringify(next),
      split: null,
      charts: state.get("charts") && JSON.stringify(hidingOnly(nextCharts, next)),
    });
  const edit = (index: number, changes: Partial<Series>) => {
    const [before, after] = [series[index], { ...series[index], ...changes }];
    const follow = (name: string) => (name === before.name ? after.name : name);
    rename(index, after.name);
    change(
      series.with(index, after),
      charts.map((chart) => ({ ...chart, hidden: chart.hidden.map(follow) })),
    );
  };
  // In front, where no other series takes its blocks.
  const add = () => {
    const fresh = { name: freeName(series, "Series"), filters: [], colour: freeColour(series) };
    change([fresh, ...series]);
    requestAnimationFrame(() => list.current?.querySelector<HTMLElement>(".filters")?.focus());
  };
  const generate = (split: string | null) =>
    update({
      series: null,
      split,
      charts: state.get("charts") && JSON.stringify(hidingOnly(charts, [])),
    });
  useKeys(about.saved ? [] : [{ keys: ["s"], help: "Add a series", run: add }]);
  const peakOf = (name: string) => live?.lines.find((line) => line.name === name)?.peak;
  const mistakeOf = ({ name, filters }: Series) => {
    const isSame = (other: Series) => other.name === name && `${other.filters}` === `${filters}`;
    return live?.mistakes[live.series.findIndex(isSame)];
  };
  const generatedBy = state.get("series") === null && (state.get("split") ?? "file");
  return (
    <aside class="series" aria-label="Series">
      <h2>
        Series <span class="dim">A block joins the first that it fits.</span>
      </h2>
      <fieldset class="scroll" disabled={Boolean(about.saved)}>
        <ol ref={list}>
          {series.map((each, index) => (
            <Row
              key={keys[index]}
              series={each}
              taken={[OTHER, ...series.map(({ name }) => name)]}
              peak={peakOf(each.name)}
              mistake={mistakeOf(each)}
              onEdit={(changes) => edit(index, changes)}
            >
              <Arrange list={series} index={index} onChange={change} />
            </Row>
          ))}
          <li aria-label={OTHER}>
            <Swatch colour={CATCH_ALL} />
            <span class="catch-all">
              {OTHER} <span class="dim">everything else</span>
            </span>
            <Peak of={peakOf(OTHER)} />
          </li>
        </ol>
      </fieldset>
      <div class="toolbar">
        <span class="dim">Generate from the biggest</span>
        <span class="segments">
          <button
            type="button"
            aria-pressed={generatedBy === "file"}
            onClick={() => generate(null)}
          >
            files
          </button>
          <button
            type="button"
            aria-pressed={generatedBy === "function"}
            onClick={() => generate("function")}
          >
            functions
          </button>
        </span>
      </div>
      {!about.saved && (
        <Files series={series} charts={charts}>
          <button type="button" onClick={add}>
            Add a series
          </button>
        </Files>
      )}
    </aside>
  );
}

const Peak = ({ of }: { of?: number }) => (
  <span class="peak" title="Its own peak">
    {of === undefined ? "" : size(of)}
  </span>
);

function Row(props: {
  series: Series;
  taken: string[];
  peak?: number;
  mistake?: string | null;
  onEdit: (changes: Partial<Series>) => void;
  children: ComponentChildren;
}) {
  const { about } = usePage();
  const { series, onEdit } = props;
  const [badName, setBadName] = useState("");
  const [badFilters, setBadFilters] = useState("");
  const commitName = (text: string) => {
    const name = text.trim();
    if (name && (name === series.name || !props.taken.includes(name))) return onEdit({ name });
    setBadName(name ? `The name ${name} is taken.` : "A series needs a name.");
    return false;
  };
  const commitFilters = (text: string) => {
    try {
      return onEdit({ filters: parseFilters(about, text) });
    } catch (error) {
      setBadFilters((error as Error).message);
      return false;
    }
  };
  // One that has just been added has no filters yet, which is no mistake.
  const mistake = badName || badFilters || (series.filters.length > 0 && props.mistake);
  return (
    <li aria-label={series.name}>
      <input
        type="color"
        aria-label="Colour"
        value={series.colour}
        onChange={(event) => onEdit({ colour: event.currentTarget.value })}
      />
      <Field
        label="Name"
        class="name"
        value={series.name}
        isInvalid={Boolean(badName)}
        onCommit={commitName}
        onRevert={() => setBadName("")}
      />
      <Peak of={props.peak} />
      <Field
        label="Filters"
        class="filters"
        list="filter-flags"
        placeholder="A name, or --size 1KiB.."
        value={filterText(about, series.filters)}
        isInvalid={Boolean(mistake) && !badName}
        onCommit={commitFilters}
        onRevert={() => setBadFilters("")}
      />
      {props.children}
      {mistake && (
        <p class="mistake" role="alert">
          {mistake}
        </p>
      )}
    </li>
  );
}

/** The server reads and writes the file, with the code that the command line uses. */
function Files({ series, charts, children }: Props & { children: ComponentChildren }) {
  const { about } = usePage();
  const picker = useRef<HTMLInputElement>(null);
  const [failure, setFailure] = useState("");
  const attempt = (work: Promise<void>) =>
    work.then(
      () => setFailure(""),
      (error: Error) => setFailure(error.message),
    );
  const save = async () => {
    const { text } = await ask<{ text: string }>("heap.write-series", [
      ["series", JSON.stringify(series)],
      ["charts", JSON.stringify(hidingOnly(charts, series))],
    ]);
    const stem = about.new.name.replace(/^.*[/\\](?=.)|\.\w+$/g, "");
    saveFile(new Blob([text], { type: "application/json" }), `${stem}.series.json`);
  };
  const load = async (file: File) => {
    const text = await file.slice(0, LONGEST_ADDRESS + 1).text();
    if (`${new URLSearchParams({ text })}`.length > LONGEST_ADDRESS)
      throw new Error(`${file.name} is too large to load here; use proflens view --series-file.`);
    const loaded = await ask<Record<string, string>>("heap.read-series", [
      ["name", file.name],
      ["text", text],
    ]);
    update({ charts: null, split: null, ...loaded });
  };
  return (
    <div class="toolbar">
      {children}
      <span class="spacer" />
      <button type="button" onClick={() => picker.current?.click()}>
        Load…
      </button>
      <button type="button" title="For --series-file" onClick={() => attempt(save())}>
        Save
      </button>
      <input
        ref={picker}
        type="file"
        accept=".json"
        hidden
        onChange={({ currentTarget: input }) => {
          const file = input.files?.[0];
          if (file) attempt(load(file));
          input.value = "";
        }}
      />
      {failure && (
        <p class="mistake" role="alert">
          {failure}
        </p>
      )}
    </div>
  );
}
