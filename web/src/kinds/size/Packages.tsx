import { Card } from "../../parts/Controls";
import { Costs } from "../../views/Table";

export function Packages() {
  return (
    <Card title="Largest packages" more={{ view: "table", by: "package" }}>
      <Costs params={[["by", "package"]]} limit={10} />
    </Card>
  );
}
