// Saves what is on the screen: the first table or picture that offers itself.

import { useEffect } from "preact/hooks";

type Cell = string | number | boolean | null | undefined;
type Saver = (name: string) => void;

const savers: { save: Saver }[] = [];

export function saveFile(blob: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** A spreadsheet would run a name like `=cmd|...` as a formula. */
function field(cell: Cell): string {
  if (typeof cell !== "string") return `${cell ?? ""}`;
  const text = /^\s*[-=+@]/.test(cell) ? `'${cell}` : cell;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csvSaver =
  (rows: () => Cell[][]): Saver =>
  (name) => {
    const lines = rows().map((row) => `${row.map(field).join(",")}\n`);
    saveFile(new Blob(lines, { type: "text/csv" }), `${name}.csv`);
  };

export const pictureSaver =
  (canvas: () => HTMLCanvasElement | null | undefined): Saver =>
  (name) => {
    const source = canvas();
    const copy = document.createElement("canvas");
    const pen = copy.getContext("2d");
    if (!source || !pen) return;
    [copy.width, copy.height] = [source.width, source.height];
    pen.fillStyle = getComputedStyle(document.body).backgroundColor;
    pen.fillRect(0, 0, copy.width, copy.height);
    pen.drawImage(source, 0, 0);
    copy.toBlob((blob) => blob && saveFile(blob, `${name}.png`));
  };

export function useDownload(save: Saver | null): void {
  useEffect(() => {
    if (!save) return;
    const entry = { save };
    savers.push(entry);
    return () => void savers.splice(savers.indexOf(entry), 1);
  });
}

/** False if there is nothing to save. */
export function download(name: string): boolean {
  savers[0]?.save(name);
  return savers.length > 0;
}
