import { useState } from "preact/hooks";
import { usePage } from "../../context";
import { csvSaver, useDownload } from "../../download";
import { seriesColour } from "../../drawing/colours";
import { Answered, Nothing } from "../../parts/Answered";
import { Legend } from "../../parts/Controls";
import { Facts, type Spot, Tooltip } from "../../parts/Tooltip";
import { useAnswer } from "../../source";
import { FILTER, update } from "../../state";
import { amount, percent, size, tick } from "../../units";

interface Bin {
  low: number;
  high: number;
  collected: number;
  never_collected: number;
  is_selected: boolean;
}

interface Blocks {
  metric: string;
  unit: string;
  size: Bin[];
  lifetime: Bin[];
}

const COLLECTED = seriesColour(0);
const NEVER_COLLECTED = seriesColour(1);
const MOST_LABELS = 24;

/** By the name of the filter. The bounds are round, so `bound` writes them exactly. */
const SCALES = {
  size: { title: "size of block", bound: (bytes: number) => size(bytes).replace(/\.0+ /, " ") },
  lifetime: { title: "lifetime", bound: tick },
};
type Scale = keyof typeof SCALES;
const NAMES = Object.keys(SCALES) as Scale[];

const totalOf = (bin: Bin) => bin.collected + bin.never_collected;
const sum = (bins: Bin[], of: (bin: Bin) => number) => bins.reduce((all, b) => all + of(b), 0);

export function Histograms() {
  const answer = useAnswer<Blocks>("heap.histograms", usePage().state.selection());
  const { data } = answer;
  const rows = (blocks: Blocks) =>
    NAMES.flatMap((name) =>
      blocks[name].map((bin) => [name, bin.low, bin.high, bin.collected, bin.never_collected]),
    );
  const titles = ["histogram", "from", "up to", "collected", "never collected"];
  useDownload(data ? csvSaver(() => [titles, ...rows(data)]) : null);
  return (
    <Answered answer={answer}>
      {(blocks) => (
        <div class="scroll histograms">
          {NAMES.map((name) => (
            <Histogram key={name} name={name} blocks={blocks} />
          ))}
          <p class="dim">
            Click or drag over bars to filter every view; Shift extends the range. A block that was
            never collected counts as living to the end of the run.
          </p>
        </div>
      )}
    </Answered>
  );
}

function Histogram({ name, blocks }: { name: Scale; blocks: Blocks }) {
  const { state } = usePage();
  const { title, bound } = SCALES[name];
  const { unit, metric, [name]: bins } = blocks;
  const key = FILTER + name;
  const [drag, setDrag] = useState<[number, number] | null>(null);
  const [hover, setHover] = useState<{ at: Spot; index: number } | null>(null);
  const total = sum(bins, totalOf);
  const highest = Math.max(...bins.map(totalOf));
  const selected = bins.filter((bin) => bin.is_selected);
  const choose = (ends: number[], isExtending: boolean) => {
    const chosen = [
      ...ends.map((end) => bins[end]),
      ...(isExtending && state.get(key) ? selected : []),
    ];
    const low = Math.min(...chosen.map((bin) => bin.low));
    const high = Math.max(...chosen.map((bin) => bin.high));
    const text = `${bound(low)}..${bound(high)}`.replaceAll(" ", "").replaceAll("µ", "u");
    update({ [key]: text === state.get(key) ? null : text });
  };
  const under = (event: MouseEvent) => {
    const { left, width } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    const index = Math.floor(((event.clientX - left) / width) * bins.length);
    return Math.max(0, Math.min(bins.length - 1, index));
  };
  const isLit = (index: number) =>
    drag ? Math.min(...drag) <= index && index <= Math.max(...drag) : bins[index].is_selected;
  const range = (bin: Bin) => `${bound(bin.low)} up to ${bound(bin.high)}`;
  const share = (value: number) => `${amount(value, unit)}  ${percent(value, total)}`;
  const part = (label: string, of: (bin: Bin) => number) =>
    `${label} ${amount(sum(selected, of), unit)}`;
  const hovered = hover && bins[hover.index];
  const labelEvery = Math.ceil(bins.length / MOST_LABELS);
  return (
    <section class="histogram" aria-label={`By ${title}`}>
      <div class="toolbar">
        <h2>
          {metric[0].toUpperCase() + metric.slice(1)} by {title}
        </h2>
        <span class="total">
          {state.get(key) && `${amount(sum(selected, totalOf), unit)} of `}
          {amount(total, unit)}
        </span>
        <span class="spacer" />
        <Legend
          entries={[
            [part("collected", (bin) => bin.collected), COLLECTED],
            [part("never collected", (bin) => bin.never_collected), NEVER_COLLECTED],
          ]}
        />
      </div>
      {!total && <Nothing />}
      <div
        class="bins"
        hidden={!total}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setDrag([under(event), under(event)]);
        }}
        onPointerMove={(event) => {
          setHover({ at: event, index: under(event) });
          if (drag) setDrag([drag[0], under(event)]);
        }}
        onPointerUp={(event) => drag && choose([drag[0], under(event)], event.shiftKey)}
        onLostPointerCapture={() => setDrag(null)}
        onPointerLeave={() => setHover(null)}
      >
        {bins.map((bin, index) => (
          <button
            key={bin.low}
            type="button"
            class={isLit(index) ? "" : "left-out"}
            aria-label={`${range(bin)}: ${amount(totalOf(bin), unit)}`}
            // The pointer is handled above; this is for the keyboard.
            onClick={(event) => event.detail === 0 && choose([index], event.shiftKey)}
          >
            {totalOf(bin) > 0 && (
              <span class="pile" style={{ height: `${(100 * totalOf(bin)) / highest}%` }}>
                {totalOf(bin) >= total / 1000 && (
                  <span class="share">{percent(totalOf(bin), total)}</span>
                )}
                <span
                  style={{ flex: bin.never_collected / totalOf(bin), background: NEVER_COLLECTED }}
                />
                <span style={{ flex: bin.collected / totalOf(bin), background: COLLECTED }} />
              </span>
            )}
            {index % labelEvery === 0 && <span class="bound">{bound(bin.low)}</span>}
            {index === bins.length - 1 && bins.length % labelEvery === 0 && (
              <span class="bound last">{bound(bin.high)}</span>
            )}
          </button>
        ))}
      </div>
      {hovered && (
        <Tooltip at={hover.at}>
          <strong>{range(hovered)}</strong>
          <Facts
            rows={[
              [metric, share(totalOf(hovered))],
              ["collected", share(hovered.collected)],
              ["never collected", share(hovered.never_collected)],
            ]}
          />
        </Tooltip>
      )}
    </section>
  );
}
