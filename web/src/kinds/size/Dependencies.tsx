import { select, usePage } from "../../context";
import { Answered, Nothing } from "../../parts/Answered";
import { Card, Choice, Toolbar } from "../../parts/Controls";
import { Grid } from "../../parts/Grid";
import { useAnswer } from "../../source";
import { type Pairs, update } from "../../state";
import { count, percent, size } from "../../units";

interface Deps {
  total: number;
  untraced: number;
  more_rows: number;
  rows: { name: string; self: number; retained: number; depth: number }[];
}

function useDeps(level: Pairs) {
  const { state } = usePage();
  return useAnswer<Deps>("size.deps", [...state.pick("side"), ...state.filters(), ...level]);
}

function Rows({ rows, total, isMain }: Pick<Deps, "rows" | "total"> & { isMain?: boolean }) {
  const { state } = usePage();
  const most = Math.max(...rows.map((row) => row.retained));
  if (!rows.length) return <Nothing />;
  return (
    <Grid
      rows={rows}
      isMain={isMain}
      onSelect={select}
      isSelected={(row) => row.name === state.get("name")}
      columns={[
        {
          title: "Retained",
          value: (row) => row.retained,
          show: (row) => size(row.retained),
          bar: (row) => row.retained / most,
        },
        { title: "%", value: (row) => percent(row.retained, total) },
        { title: "Self", value: (row) => row.self, show: (row) => size(row.self) },
        {
          title: "Dependency",
          kind: "name",
          value: (row) => row.name,
          show: ({ name, depth }) => (
            <span style={{ paddingLeft: `${Math.max(0, depth - 1) * 18}px` }}>
              {depth > 0 && <span class="dim">└ </span>}
              {name}
            </span>
          ),
        },
      ]}
    />
  );
}

export function Dependencies() {
  const { state } = usePage();
  return (
    <>
      <Toolbar>
        <Choice
          label="By"
          value={state.get("level") ?? "package"}
          options={["package", "library"]}
          onChange={(level) => update({ level: level === "package" ? null : level })}
        />
        <span class="dim">
          Each is listed under the one that alone needs it. Retained is the least that dropping it
          would save.
        </span>
      </Toolbar>
      <Answered answer={useDeps(state.pick("level"))}>
        {(deps) => (
          <div class="scroll">
            <Rows {...deps} isMain />
            <p class="notice">
              {deps.more_rows > 0 && `${count(deps.more_rows, "smaller row")} not shown. `}
              {deps.untraced > 0 && `The trace does not mention ${size(deps.untraced)}.`}
            </p>
          </div>
        )}
      </Answered>
    </>
  );
}

export function HeaviestDependencies() {
  return (
    <Card title="What dropping each would save" more={{ view: "deps" }}>
      <Answered answer={useDeps([])}>
        {({ rows, total }) => (
          <Rows rows={rows.filter((row) => !row.depth).slice(0, 10)} total={total} />
        )}
      </Answered>
    </Card>
  );
}
