// The page before there is a profile to show.

import { render } from "preact";
import { useEffect } from "preact/hooks";
import type { About } from "../payloads";
import { ask } from "../source";
import "./live.css";
import { askStatus, type Status, useStatus } from "./status";

/** Until there is an answer, says in `root` what it is waiting for. */
export async function firstAbout(root: HTMLElement): Promise<About> {
  try {
    return await ask<About>("about", []);
  } catch (error) {
    const first = await askStatus().catch(() => Promise.reject(error));
    root.replaceChildren();
    if (!first.version) await new Promise((done) => render(<Waiting {...{ first, done }} />, root));
    render(null, root);
    return ask<About>("about", []);
  }
}

function Waiting(props: { first: Status; done: (_: null) => void }) {
  const { version, name, error } = useStatus(true)[0] ?? props.first;
  useEffect(() => void (version && props.done(null)), [version]);
  return (
    <div class="waiting">
      <span class="brand">proflens</span>
      {error ? (
        <p class="notice error" role="alert">
          {error}
        </p>
      ) : (
        <>
          <span class="live" data-state="waiting">
            <output aria-label="Input">Waiting for data</output>
          </span>
          <p class="dim">
            It will show here as soon as there is any in <code>{name}</code>.
          </p>
        </>
      )}
    </div>
  );
}
