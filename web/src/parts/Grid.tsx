import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { csvSaver, useDownload } from "../download";
import { useKeys } from "../keys";
import type { Key } from "../payloads";
import { place, shownName } from "../units";

export interface Column<Row> {
  title: string;
  /** What is sorted by, and saved. */
  value: (row: Row) => string | number | null | undefined;
  show?: (row: Row) => ComponentChildren;
  /** A share from 0 to 1, drawn behind the cell. */
  bar?: (row: Row) => number;
  kind?: "number" | "name" | "place";
  /** What the state's `sort` calls it, if it can be sorted by. */
  sort?: string;
}

interface Props<Row> {
  columns: Column<Row>[];
  rows: Row[];
  sort?: string;
  onSort?: (sort: string) => void;
  onSelect?: (row: Row) => void;
  isSelected?: (row: Row) => boolean;
  rowClass?: (row: Row) => string;
  /** Whether it is what the view is about, and so takes the keys and is what is downloaded. */
  isMain?: boolean;
  /** Whether it is downloaded although it is not the main table. */
  isDownloaded?: boolean;
  /** The most that are shown. A download has them all. */
  limit?: number;
  isReversed?: boolean;
  /** The left and right arrows, on the current row. */
  onOpen?: (row: Row, open: boolean) => void;
}

export const keyColumns = <Row extends Key>(title: string, rows: Row[]): Column<Row>[] => [
  {
    title,
    kind: "name",
    sort: "name",
    value: (row) => row.name,
    show: (row) => <LongName name={shownName(row.name)} keptEnd={20} />,
  },
  ...(rows.some(place)
    ? [
        {
          title: "File",
          kind: "place" as const,
          sort: "file",
          value: place,
          show: (row: Row) => <LongName name={place(row)} keptEnd={8} />,
        },
      ]
    : []),
];

/** Gives way in the middle, as the end of a qualified name says most. */
function LongName({ name, keptEnd }: { name: string; keptEnd: number }) {
  if (name.length <= 1.5 * keptEnd) return name;
  return (
    <span class="long-name">
      <span>{name.slice(0, -keptEnd)}</span>
      {name.slice(-keptEnd)}
    </span>
  );
}

function sorted<Row>(rows: Row[], column: Column<Row> | undefined): Row[] {
  if (!column) return rows;
  return rows.toSorted((a, b) => {
    const [x, y] = [column.value(a), column.value(b)];
    if (typeof x === "string") return x.localeCompare(`${y}`);
    return Math.abs(Number(y)) - Math.abs(Number(x));
  });
}

export function Grid<Row>(props: Props<Row>) {
  const { columns, onSelect, onSort, onOpen, isMain } = props;
  const inOrder = sorted(
    props.rows,
    columns.find((column) => column.sort && column.sort === props.sort),
  );
  const all = props.isReversed ? inOrder.toReversed() : inOrder;
  const rows = all.slice(0, props.limit);
  const [cursor, setCursor] = useState(-1);
  const body = useRef<HTMLTableSectionElement>(null);
  useEffect(
    () => void body.current?.children[cursor]?.scrollIntoView({ block: "nearest" }),
    [cursor],
  );
  const values = () => all.map((row) => columns.map((column) => column.value(row)));
  useDownload(
    isMain || props.isDownloaded
      ? csvSaver(() => [columns.map((column) => column.title), ...values()])
      : null,
  );
  const move = (key: string) =>
    setCursor((at) => Math.max(0, Math.min(rows.length - 1, at + (key === "ArrowDown" ? 1 : -1))));
  const row = rows[cursor];
  const open = (key: string) => row && onOpen?.(row, key === "ArrowRight");
  useKeys(
    isMain
      ? [
          { keys: ["ArrowUp", "ArrowDown"], help: "Move between rows", run: move },
          { keys: ["Enter"], help: "Show the row's details", run: () => row && onSelect?.(row) },
          ...(onOpen
            ? [{ keys: ["ArrowLeft", "ArrowRight"], help: "Close or open", run: open }]
            : []),
        ]
      : [],
  );
  return (
    <table class={`grid ${onSelect ? "selectable" : ""}`}>
      <thead>
        <tr>
          {columns.map(({ title, kind, sort }) => (
            <th
              key={title}
              class={kind ?? "number"}
              aria-sort={
                onSort && sort && sort === props.sort
                  ? props.isReversed
                    ? "ascending"
                    : "descending"
                  : undefined
              }
            >
              {onSort && sort ? (
                <button type="button" class="link" onClick={() => onSort(sort)}>
                  {title}
                </button>
              ) : (
                title
              )}
            </th>
          ))}
        </tr>
      </thead>
      <tbody ref={body}>
        {rows.map((row, index) => (
          <tr
            key={index}
            class={`${props.rowClass?.(row) ?? ""} ${index === cursor ? "cursor" : ""}`}
            aria-selected={props.isSelected?.(row)}
            onClick={() => {
              if (isMain) setCursor(index);
              onSelect?.(row);
            }}
          >
            {columns.map(({ title, kind, value, show, bar }) => (
              <td
                key={title}
                class={`${kind ?? "number"} ${bar ? "bar" : ""}`}
                style={bar && { "--share": `${Math.min(100, 100 * Math.abs(bar(row) || 0))}%` }}
                title={kind && kind !== "number" ? `${value(row) ?? ""}` : undefined}
              >
                {show ? show(row) : value(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
