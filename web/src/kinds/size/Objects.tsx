import { select, usePage } from "../../context";
import { Answered, Nothing } from "../../parts/Answered";
import { Grid } from "../../parts/Grid";
import { useAnswer } from "../../source";
import { update } from "../../state";
import { size } from "../../units";

interface Row {
  name: string;
  type: string;
  self: number;
  retained: number;
  owner: string;
}

export function Objects() {
  const { state } = usePage();
  const sort = state.get("sort") === "total" ? "total" : "self";
  const params = [
    ...state.pick("side"),
    ...state.filters(),
    ...(sort === "total" ? state.pick("sort") : []),
  ];
  return (
    <Answered answer={useAnswer<{ rows: Row[] }>("size.objects", params)}>
      {({ rows }) =>
        rows.length ? (
          <div class="scroll">
            <Grid
              isMain
              rows={rows}
              sort={sort}
              onSort={(by) => update({ sort: by === "self" ? null : by })}
              onSelect={(row) => select({ name: row.owner })}
              columns={[
                { title: "Self", sort: "self", value: (r) => r.self, show: (r) => size(r.self) },
                {
                  title: "Retained",
                  sort: "total",
                  value: (r) => r.retained,
                  show: (r) => size(r.retained),
                },
                { title: "Type", value: (row) => row.type },
                { title: "Object", kind: "name", value: (row) => row.name },
                { title: "Owner", kind: "place", value: (row) => row.owner },
              ]}
            />
          </div>
        ) : (
          <Nothing />
        )
      }
    </Answered>
  );
}
