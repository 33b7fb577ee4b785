import type { ComponentChildren } from "preact";
import { usePage } from "../context";
import { useKeys } from "../keys";
import { type Changes, flag, update } from "../state";

/** A switch that is kept under a key of the state. `also` is changed along with it. */
export function Toggle(props: { name: string; label: string; hotkey: string; also?: Changes }) {
  const isOn = usePage().state.is(props.name);
  const toggle = () => update({ [props.name]: flag(!isOn), ...props.also });
  useKeys([{ keys: [props.hotkey], help: props.label, run: toggle }]);
  return (
    <label class="toggle">
      <input type="checkbox" checked={isOn} onChange={toggle} />
      {props.label}
    </label>
  );
}

export function Choice(props: {
  label: string;
  value: string;
  options: string[];
  onChange: (value: string) => void;
}) {
  return (
    <label class="choice">
      <span>{props.label}</span>
      <select
        value={props.value}
        onChange={(event) => {
          props.onChange(event.currentTarget.value);
          event.currentTarget.blur();
        }}
      >
        {props.options.map((option) => (
          <option key={option} value={option}>
            {option.replaceAll("_", " ")}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Search() {
  const { state } = usePage();
  const focus = () => document.querySelector<HTMLElement>(".search")?.focus();
  useKeys([{ keys: ["/"], help: "Search", run: focus }]);
  return (
    <input
      class="search"
      type="search"
      placeholder="Search  /"
      aria-label="Search"
      value={state.get("search") ?? ""}
      onInput={(event) => update({ search: event.currentTarget.value || null }, true)}
    />
  );
}

export const Toolbar = (props: { children: ComponentChildren }) => (
  <div class="toolbar">{props.children}</div>
);

export const Swatch = ({ colour }: { colour: string }) => (
  <span class="swatch" style={{ background: colour }} />
);

export function Legend({ entries }: { entries: [label: string, colour: string][] }) {
  return (
    <span class="legend">
      {entries.map(([label, colour]) => (
        <span key={label}>
          <Swatch colour={colour} />
          {label}
        </span>
      ))}
    </span>
  );
}

export function Card(props: { title: string; more?: Changes; children: ComponentChildren }) {
  const { more } = props;
  return (
    <section class="card" aria-label={props.title}>
      <h2>
        {props.title}
        {more && (
          <button type="button" class="link" onClick={() => update(more)}>
            See all
          </button>
        )}
      </h2>
      {props.children}
    </section>
  );
}
