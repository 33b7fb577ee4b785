import { usePage } from "../../context";
import { Answered } from "../../parts/Answered";
import { Card } from "../../parts/Controls";
import type { Key } from "../../payloads";
import { useAnswer } from "../../source";
import { shownName, size } from "../../units";
import "./size.css";

interface Chain {
  size: number;
  retained: number;
  rows: { name: string; type: string; via: string | null; retained: number }[];
}

export function Why({ of }: { of: Key }) {
  const answer = useAnswer<Chain>("size.why", [...usePage().state.pick("side"), ["name", of.name]]);
  return (
    <Card title="Why is this here?">
      <Answered answer={answer}>
        {(chain) => (
          <>
            <p>
              It takes <strong>{size(chain.size)}</strong>, and keeps{" "}
              <strong>{size(chain.retained)}</strong> with what only it needs.
            </p>
            <ol class="chain">
              {chain.rows.map((link, index) => (
                <li key={index}>
                  {link.via && <span class="dim">{link.via} → </span>}
                  {shownName(link.name)} <span class="dim">{link.type}</span>
                </li>
              ))}
            </ol>
          </>
        )}
      </Answered>
    </Card>
  );
}
