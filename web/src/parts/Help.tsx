import { useRef, useState } from "preact/hooks";
import { activeBindings, type Binding, useKeys } from "../keys";

const KEY_NAMES: Record<string, string> = {
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  Escape: "Esc",
  " ": "Space",
};

export function Help() {
  const dialog = useRef<HTMLDialogElement>(null);
  const [bindings, setBindings] = useState<Binding[]>([]);
  const open = () => {
    setBindings(activeBindings());
    dialog.current?.showModal();
  };
  useKeys([{ keys: ["?"], help: "This help", run: open }]);
  return (
    <>
      <button type="button" aria-label="Help" onClick={open}>
        ?
      </button>
      <dialog ref={dialog} class="help" aria-label="Keyboard and mouse">
        <h2>Keyboard and mouse</h2>
        <dl>
          {bindings.map(({ keys, help }) => (
            <div key={help}>
              <dt>
                {(keys.length > 4 ? [`${keys[0]}–${keys.at(-1)}`] : keys).map((key) => (
                  <kbd key={key}>{KEY_NAMES[key] ?? key}</kbd>
                ))}
              </dt>
              <dd>{help}</dd>
            </div>
          ))}
        </dl>
        <p>
          Click a box or a row for its details, and double-click a box to zoom in. Drag over a
          timeline to filter every view. The URL holds the whole state, so Back undoes a step.
        </p>
        <form method="dialog">
          <button type="submit">Close</button>
        </form>
      </dialog>
    </>
  );
}
