import type { Additions } from "..";

export const heap = (): Additions => ({});
