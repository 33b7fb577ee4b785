import type { ComponentChildren } from "preact";
import { commandLine, options } from "../command";
import { usePage } from "../context";
import { type Answer, NotSaved } from "../source";
import { update } from "../state";
import { CopyButton } from "./CopyButton";

/** The loading and error states around an answer. An old answer stays until the new one is in. */
export function Answered<T>(props: {
  answer: Answer<T>;
  children: (data: T) => ComponentChildren;
}) {
  const { data, error, loading } = props.answer;
  return (
    <div class="answered" aria-busy={loading}>
      {error instanceof NotSaved ? (
        <NeedsTheProfile />
      ) : error ? (
        <p class="notice error" role="alert">
          {error.message}
        </p>
      ) : data === undefined ? (
        <p class="notice">Working…</p>
      ) : (
        props.children(data)
      )}
    </div>
  );
}

function NeedsTheProfile() {
  const page = usePage();
  const command = commandLine(page, ["view", ...options(page, { metric: "-m" })]);
  return (
    <div class="notice">
      <p>This saved page does not hold that. With the profile at hand, run:</p>
      <code>{command}</code> <CopyButton text={() => command}>Copy</CopyButton>
    </div>
  );
}

export function Nothing() {
  const filters = usePage().state.filters();
  if (!filters.length) return <p class="notice">Nothing was recorded for this metric.</p>;
  const cleared = Object.fromEntries(filters.map(([key]) => [key, null]));
  return (
    <p class="notice">
      Nothing passes the filters.{" "}
      <button type="button" onClick={() => update(cleared)}>
        Clear them
      </button>
    </p>
  );
}
