import { useKeys } from "../../keys";
import { type Changes, update } from "../../state";

/** Without changes, it cannot be made now. */
export type Move = [label: string, key: string, help: string, changes: Changes | null];

/** A group of buttons, each with its key. */
export function Moves({ moves }: { moves: Move[] }) {
  useKeys(
    moves.map(([, key, help, changes]) => ({
      keys: [key],
      help,
      run: () => changes && update(changes),
    })),
  );
  return (
    <span class={moves.length > 1 ? "segments" : ""}>
      {moves.map(([label, key, help, changes]) => (
        <button
          key={key}
          type="button"
          aria-label={help}
          title={`${help} (${key})`}
          disabled={!changes}
          onClick={() => changes && update(changes)}
        >
          {label}
        </button>
      ))}
    </span>
  );
}
