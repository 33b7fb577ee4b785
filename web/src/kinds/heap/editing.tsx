// Controls for the items of a list.

import { useEffect, useRef, useState } from "preact/hooks";
import { moved } from "./layout";

/** Text that takes effect on Enter or on leaving it. Escape gives the edit up. */
export function Field(props: {
  label: string;
  value: string;
  class: string;
  placeholder?: string;
  list?: string;
  isInvalid?: boolean;
  /** Returning false keeps the draft. */
  onCommit: (text: string) => unknown;
  onRevert?: () => void;
}) {
  const [draft, setDraft] = useState<string | null>(null);
  const revert = () => {
    setDraft(null);
    props.onRevert?.();
  };
  useEffect(revert, [props.value]);
  const commit = (text: string) => {
    if (text === props.value || props.onCommit(text) !== false) revert();
  };
  return (
    <input
      class={`field ${props.class}`}
      aria-label={props.label}
      aria-invalid={props.isInvalid}
      placeholder={props.placeholder}
      list={props.list}
      title={props.value}
      spellcheck={false}
      autocomplete="off"
      value={draft ?? props.value}
      onInput={(event) => setDraft(event.currentTarget.value)}
      onBlur={(event) => commit(event.currentTarget.value)}
      onKeyDown={(event) => {
        if (event.key === "Escape") event.currentTarget.value = props.value;
        if (event.key === "Enter") commit(event.currentTarget.value);
      }}
    />
  );
}

export function Arrange<T extends { name: string }>(props: {
  list: T[];
  index: number;
  onChange: (list: T[]) => void;
}) {
  const { list, index, onChange } = props;
  const { name } = list[index];
  const button = (sign: string, label: string, result: T[] | false) => (
    <button
      type="button"
      class="link"
      title={label}
      aria-label={label}
      disabled={!result}
      onClick={() => result && onChange(result)}
    >
      {sign}
    </button>
  );
  return (
    <span class="arrange">
      {button("↑", `Move ${name} up`, index > 0 && moved(list, index, index - 1))}
      {button("↓", `Move ${name} down`, index < list.length - 1 && moved(list, index, index + 1))}
      {button("×", `Remove ${name}`, list.toSpliced(index, 1))}
    </span>
  );
}

/** Keys that follow an item as it is moved or renamed, so that the keyboard's focus does too. */
export function useItemKeys(list: { name: string }[]) {
  const known = useRef<{ name: string; key: number }[]>([]);
  const count = useRef(0);
  const unused = [...known.current];
  known.current = list.map(({ name }) => {
    const found = unused.findIndex((item) => item.name === name);
    return found < 0 ? { name, key: count.current++ } : unused.splice(found, 1)[0];
  });
  const rename = (index: number, name: string) => {
    known.current[index].name = name;
  };
  return [known.current.map(({ key }) => key), rename] as const;
}
