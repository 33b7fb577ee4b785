import type { ComponentChildren } from "preact";
import { toast } from "./Toast";

export function copy(text: string, caveat = ""): void {
  // The text is shown either way, as a page may not be allowed to use the clipboard.
  (navigator.clipboard?.writeText(text) ?? Promise.reject()).then(
    () => toast(`Copied. ${caveat}`, text),
    () => toast(`Copy this. ${caveat}`, text),
  );
}

export function CopyButton(props: { text: () => string; children: ComponentChildren }) {
  return (
    <button type="button" onClick={() => copy(props.text())}>
      {props.children}
    </button>
  );
}
