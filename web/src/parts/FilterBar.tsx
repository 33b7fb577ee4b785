import { useRef, useState } from "preact/hooks";
import { filterWords } from "../command";
import { chooseMetric, metricOf, usePage } from "../context";
import { adding, parseFilters } from "../filterText";
import { useKeys } from "../keys";
import { PartSwitch } from "../recording/PartSwitch";
import { isForOtherParts } from "../recording/parts";
import { update } from "../state";
import { Choice, Toggle } from "./Controls";

export function FilterBar() {
  const page = usePage();
  const { about, state } = page;
  const input = useRef<HTMLInputElement>(null);
  const [mistake, setMistake] = useState("");
  const filters = state.filters(["f.mine"]);
  const remove = ([key, value]: [string, string]) =>
    update({ [key]: state.all(key).filter((other) => other !== value) });
  const clear = () =>
    update(
      Object.fromEntries([...state.filters(), ...state.pick("at")].map(([key]) => [key, null])),
    );
  const nextMetric = () => {
    const next = (about.metrics.indexOf(metricOf(page)) + 1) % about.metrics.length;
    chooseMetric(page, about.metrics[next].name);
  };
  useKeys([
    { keys: ["f"], help: "Add a filter", run: () => input.current?.focus() },
    { keys: ["x"], help: "Clear the filters", run: clear },
    { keys: ["m"], help: "Next metric", run: nextMetric },
  ]);
  const submit = (event: Event) => {
    event.preventDefault();
    if (!input.current) return;
    try {
      update(adding(about, state, parseFilters(about, input.current.value)));
      input.current.value = "";
      input.current.blur();
    } catch (error) {
      setMistake((error as Error).message);
    }
  };
  return (
    <form class="filter-bar" onSubmit={submit}>
      <PartSwitch />
      <Choice
        label="Metric"
        value={metricOf(page).name}
        options={about.metrics.map((metric) => metric.name)}
        onChange={(name) => chooseMetric(page, name)}
      />
      <div class="chips">
        {about.saved?.filters.length ? (
          <span class="chip">{about.saved.filters.join(" ")}</span>
        ) : null}
        {state.pick("at").map((pair) => (
          <Chip key="at" text={`--at ${pair[1]}`} onRemove={() => remove(pair)} />
        ))}
        {filters.map((pair) => (
          <Chip
            key={`${pair}`}
            text={filterWords(about, pair).join(" ")}
            isAside={isForOtherParts(about, pair[0])}
            onRemove={() => remove(pair)}
          />
        ))}
        <input
          ref={input}
          list="filter-flags"
          aria-label="Add a filter"
          aria-invalid={Boolean(mistake)}
          placeholder={
            filters.length ? "Add a filter" : "Filter: a name, or options such as --ignore test"
          }
          onInput={() => setMistake("")}
          onKeyDown={(event) => {
            const last = filters.at(-1);
            if (event.key === "Backspace" && !event.currentTarget.value && last) remove(last);
          }}
        />
        <datalist id="filter-flags">
          {about.filters.map((spec) => (
            <option key={spec.name} value={`${spec.flag} `}>
              {spec.help}
            </option>
          ))}
        </datalist>
      </div>
      {about.has.includes("libraries") && (
        <Toggle name="f.mine" label="Only my code" hotkey="o" also={{ zoom: null }} />
      )}
      {mistake && (
        <p class="mistake" role="alert">
          {mistake}
        </p>
      )}
    </form>
  );
}

function Chip(props: { text: string; isAside?: boolean; onRemove: () => void }) {
  const { text, isAside, onRemove } = props;
  return (
    <span
      class={isAside ? "chip aside" : "chip"}
      title={isAside ? `${text} is for another part of the recording` : text}
    >
      <span>{text}</span>
      <button type="button" class="link" aria-label={`Remove ${text}`} onClick={onRemove}>
        ×
      </button>
    </span>
  );
}
