import { useLayoutEffect, useRef } from "preact/hooks";
import { useKeys } from "../../keys";

/** A short text that counts once it is entered. Empty is null. */
export function Entry(props: {
  label: string;
  placeholder: string;
  hotkey: string;
  value: string;
  onEnter: (text: string | null) => void;
}) {
  const input = useRef<HTMLInputElement>(null);
  const start = () => {
    input.current?.focus();
    input.current?.select();
  };
  useKeys([{ keys: [props.hotkey], help: props.label, run: start }]);
  // Not bound to the value, or a live profile would overwrite what is being typed.
  const reset = () => {
    if (input.current && input.current !== document.activeElement)
      input.current.value = props.value;
  };
  useLayoutEffect(reset, [props.value]);
  return (
    <input
      ref={input}
      class="entry"
      aria-label={props.label}
      title={`${props.label} (${props.hotkey})`}
      placeholder={props.placeholder}
      onChange={({ currentTarget }) => props.onEnter(currentTarget.value.trim() || null)}
      onKeyDown={({ key, currentTarget }) => {
        if (key === "Escape") currentTarget.value = props.value;
        if (key === "Enter") currentTarget.blur();
      }}
    />
  );
}
