import { useState } from "preact/hooks";
import { matcher, select, selected, usePage } from "../context";
import { tierColour } from "../drawing/colours";
import { Answered, Nothing } from "../parts/Answered";
import { Search, Toolbar } from "../parts/Controls";
import { type Column, Grid, keyColumns } from "../parts/Grid";
import type { Change, Diff, Key, Top, TopRow } from "../payloads";
import { useAnswer } from "../source";
import { flag, type Pairs, update } from "../state";
import * as units from "../units";
import { GroupBy } from "./trees";

const DURATIONS = ["mean", "median", "p95", "p99", "max"] as const;
/** By these, the source picks the rows as well. */
export const RANKINGS: string[] = ["total", "count", ...DURATIONS];
const MOST_SHOWN = 150;

export interface Compared {
  old: number;
  new: number;
  significant: boolean;
}

const capital = (text: string) => text[0].toUpperCase() + text.slice(1);

export function Table() {
  const { state } = usePage();
  const sort = state.get("sort") ?? "self";
  const ranking: Pairs = RANKINGS.includes(sort) ? [["sort", sort]] : [];
  return (
    <>
      <Toolbar>
        <Search />
        <GroupBy />
      </Toolbar>
      <Costs params={[...state.pick("by"), ...ranking]} isMain limit={MOST_SHOWN} />
    </>
  );
}

interface Shown {
  limit: number;
  isMain?: boolean;
  isDownloaded?: boolean;
}

/** The costliest rows, or in a diff those that changed most. */
export function Costs({ params = [], ...shown }: Shown & { params?: Pairs }) {
  const { state, isDiff } = usePage();
  const answer = useAnswer<Top | Diff>(isDiff ? "diff" : "top", [...state.selection(), ...params]);
  return (
    <Answered answer={answer}>
      {(data) =>
        !data.rows.length ? (
          <Nothing />
        ) : "changed_rows" in data ? (
          <Changes diff={data} {...shown} />
        ) : (
          <Rows top={data} {...shown} />
        )
      }
    </Answered>
  );
}

function Listed<Row extends Key>(
  props: Shown & {
    rows: Row[];
    all: number;
    columns: Column<Row>[];
    rowClass?: (row: Row) => string;
  },
) {
  const { state } = usePage();
  const { isMain, isDownloaded, columns, rowClass } = props;
  const [limit, setLimit] = useState(props.limit);
  const [sort, isReversed] = [state.get("sort") ?? "self", Boolean(isMain) && state.is("reversed")];
  const sortBy = (by: string) =>
    update({ sort: by === "self" ? null : by, reversed: flag(by === sort && !isReversed) });
  const matches = isMain ? matcher(state) : null;
  const rows = props.rows.filter((row) => matches?.(row) ?? true);
  const more = props.all - props.rows.length;
  return (
    <div class="scroll">
      <Grid
        {...{ rows, columns, isMain, isDownloaded, isReversed, limit, rowClass }}
        sort={isMain ? sort : undefined}
        onSort={isMain ? sortBy : undefined}
        onSelect={select}
        isSelected={({ name, file = null, line = null }) =>
          JSON.stringify({ name, file, line }) === JSON.stringify(selected(state))
        }
      />
      {isMain && rows.length > limit && (
        <p class="notice">
          <button type="button" onClick={() => setLimit(rows.length)}>
            Show {units.count(rows.length - limit, "more row")}
          </button>
        </p>
      )}
      {isMain && rows.length <= limit && (more > 0 || !rows.length) && (
        <p class="notice">
          {!rows.length && "No row matches. "}
          {more > 0 &&
            `${units.count(more, "smaller row")} ${matches ? "not searched" : "not shown"}; a filter reaches them.`}
        </p>
      )}
    </div>
  );
}

function Rows({ top, ...shown }: Shown & { top: Top }) {
  const { isDark } = usePage();
  const { unit, rows } = top;
  const cost = (title: string, field: "self" | "total"): Column<TopRow>[] => {
    const most = Math.max(...rows.map((row) => Math.abs(row[field])));
    return [
      {
        title,
        sort: field,
        value: (row) => row[field],
        show: (row) => units.amount(row[field], unit),
        bar: (row) => row[field] / most,
      },
      { title: `${title} %`, value: (row) => units.percent(row[field], top.total) },
    ];
  };
  const columns = cost("Self", "self");
  if (shown.isMain && rows.some((row) => row.self_error))
    columns.push({ title: "Error", value: (row) => units.error(row.self_error, row.self) });
  const tiers = (row: TopRow) => Object.entries(row.self_tiers ?? {}).filter(([, part]) => part);
  const describe = (row: TopRow) =>
    tiers(row)
      .map(([tier, part]) => `${units.tierName(tier)} ${units.percent(part, row.self)}`)
      .join(", ");
  if (top.tiers.length > 1)
    columns.push({
      title: "Tiers",
      value: describe,
      show: (row) => (
        <span class="shares" title={describe(row)}>
          {tiers(row).map(([tier, part]) => (
            <span key={tier} style={{ flexGrow: part, background: tierColour(tier, isDark) }} />
          ))}
        </span>
      ),
    });
  if (rows.some((row) => row.self !== row.total))
    columns.push(
      ...cost(top.totals_are_retained ? "Retained" : "Total", "total").slice(
        0,
        shown.isMain ? 2 : 1,
      ),
    );
  if (shown.isMain && "count" in rows[0])
    columns.push(
      {
        title: "Count",
        sort: "count",
        value: (row) => row.count,
        show: (row) => units.number(row.count ?? 0),
      },
      ...DURATIONS.map((field) => ({
        title: field.startsWith("p") ? field : capital(field),
        sort: field,
        value: (row: TopRow) => row[field],
        show: (row: TopRow) => (row.count ? units.duration(row[field] ?? 0) : ""),
      })),
    );
  columns.push(...keyColumns(capital(top.by), rows));
  return <Listed {...shown} rows={rows} all={rows.length + top.rest.rows} columns={columns} />;
}

export const changeClass = (change: Compared) =>
  !change.significant ? "noise" : change.new > change.old ? "worse" : "better";

export function changeColumns<Row>(
  unit: string,
  rows: Row[],
  of: (row: Row) => Compared,
): Column<Row>[] {
  const delta = (row: Row) => of(row).new - of(row).old;
  const most = Math.max(...rows.map((row) => Math.abs(delta(row))));
  const isNoise = (row: Row) => delta(row) !== 0 && !of(row).significant;
  const side = (name: "old" | "new"): Column<Row> => ({
    title: capital(name),
    sort: name,
    value: (row) => of(row)[name],
    show: (row) => units.amount(of(row)[name], unit),
  });
  return [
    side("old"),
    side("new"),
    {
      title: "Change",
      sort: "self",
      value: delta,
      show: (row) => units.change(delta(row), unit),
      bar: (row) => delta(row) / most,
    },
    { title: "%", value: (row) => units.relativeChange(of(row).old, of(row).new) },
    ...(rows.some(isNoise)
      ? [{ title: "Verdict", value: (row: Row) => (isNoise(row) ? "noise" : "") }]
      : []),
  ];
}

function Changes({ diff, ...shown }: Shown & { diff: Diff }) {
  const [before, after] = [diff.old_frames ?? 1, (diff.new_frames ?? 1) / diff.scale];
  const own = (row: Change) => ({ ...row, old: row.old / before, new: row.new / after });
  const inclusive = (row: Change) => row.total_new / after - row.total_old / before;
  const rows = diff.rows.slice(0, diff.changed_rows);
  if (!rows.length) return <p class="notice">No row changed.</p>;
  const columns = changeColumns(diff.unit, rows, own);
  if (diff.old_frames) columns[2].title = "Change per frame";
  if (shown.isMain)
    columns.push({
      title: "With callees",
      sort: "total",
      value: inclusive,
      show: (row) => (
        <span
          class={changeClass({ old: 0, new: inclusive(row), significant: row.total_significant })}
        >
          {units.change(inclusive(row), diff.unit)}
        </span>
      ),
    });
  columns.push(...keyColumns(capital(diff.by), rows));
  return (
    <Listed
      {...shown}
      rows={rows}
      all={diff.changed_rows}
      columns={columns}
      rowClass={(row) => changeClass(own(row))}
    />
  );
}
