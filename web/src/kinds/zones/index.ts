import type { Additions } from "..";

export const zones = (): Additions => ({});
