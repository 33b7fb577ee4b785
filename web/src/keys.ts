// Keyboard control. A part's keys work, and are listed in the help, while it is on the screen.

import { useEffect, useRef } from "preact/hooks";

export interface Binding {
  /** Values of `KeyboardEvent.key`. */
  keys: string[];
  help: string;
  /** Returning false passes the key on. */
  run: (key: string) => unknown;
}

const groups: { current: Binding[] }[] = [];

export function useKeys(bindings: Binding[]): void {
  const latest = useRef(bindings);
  latest.current = bindings;
  useEffect(() => {
    groups.push(latest);
    return () => void groups.splice(groups.indexOf(latest), 1);
  }, []);
}

export const activeBindings = () => groups.flatMap((group) => group.current);

addEventListener("keydown", (event) => {
  const target = event.target as HTMLElement;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"))
    return;
  if (target.matches("input:not([type=checkbox]), select, textarea")) {
    if (event.key === "Escape") target.blur();
    return;
  }
  if (target.matches("button, a, input") && (event.key === "Enter" || event.key === " ")) return;
  const fitting = activeBindings().filter((binding) => binding.keys.includes(event.key));
  if (fitting.some((binding) => binding.run(event.key) !== false)) event.preventDefault();
});
