import { select, usePage } from "../../context";
import { Answered } from "../../parts/Answered";
import { Card } from "../../parts/Controls";
import { Grid, keyColumns } from "../../parts/Grid";
import type { Key } from "../../payloads";
import { useAnswer } from "../../source";
import { amount, percent } from "../../units";

interface Report {
  unit: string;
  total: number;
  interpreted: number;
  rows: (Key & { interpreted: number; compiled: number })[];
}

export function Interpreted() {
  return (
    <Card title="Hot, but still interpreted">
      <Answered answer={useAnswer<Report>("samples.interpreted", usePage().state.selection())}>
        {({ unit, total, interpreted, rows }) => (
          <>
            <p>
              <strong>{percent(interpreted, total) || "None"}</strong> of the work was in the
              interpreter.
            </p>
            {rows.length > 0 && (
              <Grid
                rows={rows}
                onSelect={select}
                columns={[
                  {
                    title: "Interpreted",
                    value: (row) => amount(row.interpreted, unit),
                    bar: (row) => row.interpreted / rows[0].interpreted,
                  },
                  {
                    title: "Compiled",
                    value: (row) => (row.compiled ? amount(row.compiled, unit) : "never"),
                  },
                  ...keyColumns("Function", rows),
                ]}
              />
            )}
          </>
        )}
      </Answered>
    </Card>
  );
}
