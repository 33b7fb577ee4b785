import type { Key } from "../payloads";
import { shownName } from "../units";

/** Where room is short, Python's qualified names do without their `<locals>`. */
export const briefName = ({ name }: Key) => shownName(name.replaceAll(".<locals>", ""));
