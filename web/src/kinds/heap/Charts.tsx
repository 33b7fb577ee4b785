import type { ComponentChildren } from "preact";
import { type Page, usePage } from "../../context";
import { useSize } from "../../drawing/canvas";
import { useKeys } from "../../keys";
import { Answered, Nothing } from "../../parts/Answered";
import { Swatch } from "../../parts/Controls";
import { type Line, Plot } from "../../parts/Plot";
import { useMoments } from "../../parts/Strip";
import { Facts } from "../../parts/Tooltip";
import { useAnswer } from "../../source";
import { selectMoment, selectPeriod, timeText } from "../../state";
import { duration, percent, size } from "../../units";
import { Arrange, Field, useItemKeys } from "./editing";
import {
  type Chart,
  chartsIn,
  coloured,
  colourOf,
  filterText,
  freeName,
  type Live,
  MODES,
  seriesIn,
  setCharts,
} from "./layout";
import { SeriesEditor } from "./SeriesEditor";

// In pixels: what a chart takes besides its plot, and what the button below them all does.
const CHART_FRAME = 58;
const FOOTER = 42;

/** The answer on the screen. Generated series are not in the state, but the command needs them. */
let shown: Live | undefined;

export function chartsCommand({ about }: Page): string[] {
  if (!shown) return ["timeline"];
  const { series, mistakes, points } = shown;
  const words = series
    .filter((_, index) => !mistakes[index])
    .flatMap(({ name, filters }) => ["--series", `${name}: ${filterText(about, filters)}`]);
  return ["timeline", ...words, "--points", `${points}`];
}

/** The chart counts blocks from before the period too, so the flame graph must not leave them out. */
const openFlameGraph = (at: string | null) => selectMoment(at, { view: "flame", zoom: null });

const openPeak = (live: Live) =>
  openFlameGraph(live.is_profile_peak ? null : timeText(live.peak_time));

export function Charts() {
  const { state } = usePage();
  const params = [...state.pick("side", "series", "split"), ...state.filters()];
  const answer = useAnswer<Live>("heap.charts", params);
  const live = answer.data;
  shown = live;
  const charts = chartsIn(state);
  const [keys, rename] = useItemKeys(charts);
  const [holder, { height }] = useSize<HTMLDivElement>();
  const add = () =>
    setCharts([...charts, { name: freeName(charts, "Chart"), mode: "stacked", hidden: [] }]);
  useKeys([
    { keys: ["a"], help: "Add a chart", run: add },
    { keys: ["p"], help: "Flame graph at the peak", run: () => live && openPeak(live) },
  ]);
  const room = (height - FOOTER) / Math.min(charts.length, height > 800 ? 3 : 2) - CHART_FRAME;
  const plots = (data: Live) =>
    charts.map((chart, index) => (
      <OneChart
        key={keys[index]}
        chart={chart}
        live={data}
        height={Math.max(120, Math.floor(room))}
        isMain={index === 0}
        onEdit={(changes) => {
          rename(index, changes.name ?? chart.name);
          setCharts(charts.with(index, { ...chart, ...changes }));
        }}
      >
        <Arrange list={charts} index={index} onChange={setCharts} />
      </OneChart>
    ));
  return (
    <div class="charts">
      <div class="scroll" ref={holder}>
        <Answered answer={answer}>{(data) => (data.peak ? plots(data) : <Nothing />)}</Answered>
        <div class="toolbar">
          <button type="button" onClick={add}>
            Add a chart
          </button>
          <span class="dim">Drag to zoom every view. Click for what was live then.</span>
        </div>
      </div>
      <SeriesEditor
        series={coloured(seriesIn(state) ?? live?.series ?? [])}
        charts={charts}
        live={live}
      />
    </div>
  );
}

function OneChart(props: {
  chart: Chart;
  live: Live;
  height: number;
  isMain: boolean;
  onEdit: (changes: Partial<Chart>) => void;
  children: ComponentChildren;
}) {
  const { chart, live, onEdit } = props;
  const { edges } = live;
  const { at } = useMoments();
  const series = coloured(live.series);
  const all = live.lines.map((line) => ({ ...line, colour: colourOf(series, line.name) }));
  const lines = all.filter(({ name }) => !chart.hidden.includes(name));
  const [from, until] = [edges[0], edges[edges.length - 1]];
  const toggle = (name: string, isAlone: boolean) => {
    const others = all.map((line) => line.name).filter((other) => other !== name);
    const rest = chart.hidden.filter((other) => other !== name);
    onEdit({ hidden: isAlone ? others : chart.hidden.includes(name) ? rest : [...rest, name] });
  };
  const pick = (x: number) =>
    Math.abs(x - live.peak_time) < (until - from) / 150
      ? openPeak(live)
      : openFlameGraph(timeText(x, until - from));
  const showsTotal = chart.mode === "stacked" && lines.length === all.length;
  return (
    <section class="chart" aria-label={chart.name}>
      <div class="toolbar">
        <Field
          label="Title"
          class="name"
          value={chart.name}
          onCommit={(text) => onEdit({ name: text.trim() || chart.name })}
        />
        <span class="segments">
          {MODES.map((mode) => (
            <button
              key={mode}
              type="button"
              aria-pressed={mode === chart.mode}
              onClick={() => onEdit({ mode })}
            >
              {mode}
            </button>
          ))}
        </span>
        {props.children}
      </div>
      <Plot
        edges={edges}
        lines={lines}
        unit="bytes"
        mode={chart.mode}
        height={props.height}
        isMain={props.isMain}
        marks={[
          {
            x: live.peak_time,
            label: `${showsTotal ? "peak" : "peak of all,"} ${size(live.peak)}`,
          },
          ...(at !== null && from <= at && at <= until ? [{ x: at, label: "" }] : []),
        ]}
        onDrag={selectPeriod}
        onPick={pick}
        tooltip={(index) => <Values time={edges[index]} lines={lines} index={index} />}
      />
      <p class="legend">
        {all.map(({ name, colour }) => (
          <button
            key={name}
            type="button"
            class="link"
            title="Hide or show it. With Shift, show only it."
            aria-pressed={!chart.hidden.includes(name)}
            onClick={(event) => toggle(name, event.shiftKey)}
          >
            <Swatch colour={colour} /> {name}
          </button>
        ))}
      </p>
    </section>
  );
}

function Values({ time, lines, index }: { time: number; lines: Line[]; index: number }) {
  const total = lines.reduce((sum, { values }) => sum + (values[index] ?? 0), 0);
  const row = ({ name, colour, values }: Line) => {
    const value = values[index] ?? 0;
    const text = (
      <>
        <Swatch colour={colour} />
        {size(value)} <span class="dim">{percent(value, total)}</span>
      </>
    );
    return [name, text] as const;
  };
  return (
    <>
      <strong>
        {size(total)} at {duration(time)}
      </strong>
      <Facts rows={lines.toReversed().map(row)} />
    </>
  );
}
