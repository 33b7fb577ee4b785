import { render } from "preact";
import { App } from "./App";
import { firstAbout } from "./live/Waiting";
import { start } from "./state";
import "./style.css";

const root = document.getElementById("root") as HTMLElement;

firstAbout(root).then(
  (about) => {
    document.title = `${about.new.name} · proflens`;
    start(about.start);
    root.replaceChildren();
    render(<App first={about} />, root);
  },
  (error) => render(<p class="notice error">{error.message}</p>, root),
);
