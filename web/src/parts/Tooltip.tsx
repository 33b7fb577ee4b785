import type { ComponentChildren } from "preact";

export interface Spot {
  clientX: number;
  clientY: number;
}

/** Beside the pointer, on the side that has more room. */
export function Tooltip({ at, children }: { at: Spot; children: ComponentChildren }) {
  const { clientX: x, clientY: y } = at;
  const style = {
    ...(x < innerWidth / 2 ? { left: `${x + 14}px` } : { right: `${innerWidth - x + 14}px` }),
    ...(y < innerHeight * 0.7 ? { top: `${y + 16}px` } : { bottom: `${innerHeight - y + 12}px` }),
  };
  return (
    <div class="tooltip" role="tooltip" style={style}>
      {children}
    </div>
  );
}

export function Facts({ rows }: { rows: (readonly [string, ComponentChildren] | false)[] }) {
  return (
    <dl class="facts">
      {rows.map(
        (row) =>
          row && (
            <>
              <dt>{row[0]}</dt>
              <dd>{row[1]}</dd>
            </>
          ),
      )}
    </dl>
  );
}
