import { useEffect, useRef } from "preact/hooks";
import { usePage } from "../context";
import type { Key, SourceText } from "../payloads";
import { useAnswer } from "../source";
import { amount } from "../units";
import { Answered } from "./Answered";
import { Card } from "./Controls";

export function SourceLines({ of }: { of: Key }) {
  const { state } = usePage();
  const answer = useAnswer<SourceText>("source", [...state.selection(), ["file", of.file ?? ""]]);
  return (
    <Card title="Source">
      <Answered answer={answer}>{(text) => <Listing text={text} of={of} />}</Answered>
    </Card>
  );
}

function Listing({ text, of }: { text: SourceText; of: Key }) {
  const box = useRef<HTMLDivElement>(null);
  const costs = Object.entries(text.costs);
  const most = Math.max(...costs.map(([, cost]) => cost.total));
  const own = costs.filter(([, cost]) => of.name === of.file || cost.names.includes(of.name));
  const hottest = own.toSorted((a, b) => b[1].self - a[1].self || b[1].total - a[1].total)[0];
  const first = of.line ?? Number(hottest?.[0] ?? 1);
  useEffect(() => {
    const row = box.current?.querySelector<HTMLElement>("[aria-selected=true]");
    if (row && box.current) box.current.scrollTop = row.offsetTop - 100;
  }, [first, text.file]);
  return (
    <div class="source" ref={box}>
      <table>
        <thead>
          <tr>
            <th>Self</th>
            <th>Total</th>
            <th colSpan={2} />
          </tr>
        </thead>
        <tbody>
          {text.lines.map((line, index) => {
            const cost = text.costs[index + 1];
            const heat = cost ? `${8 + (40 * cost.total) / most}%` : "0%";
            return (
              <tr key={index} aria-selected={index + 1 === first} style={{ "--heat": heat }}>
                <td>{cost?.self ? amount(cost.self, text.unit) : ""}</td>
                <td>{cost ? amount(cost.total, text.unit) : ""}</td>
                <td class="dim">{index + 1}</td>
                <td>{line}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
