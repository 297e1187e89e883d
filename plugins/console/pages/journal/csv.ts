import { ask } from "../api";
import type { Entry } from "../protocol";
import { sortable, textOf } from "../words";
import { describe, kinds } from "./describe";

export const mostRows = 100_000;
const page = 2000;
const heads = ["Entry", "Time", "UTC", "Kind", "Mode", "Event", "Rule", "By", "What", "Detail"];

// A spreadsheet runs a cell that begins with one of these signs. One that splits at semicolons or
// tabs ignores quotes that begin mid-cell, so a sign after those, or on a new line, counts too.
const formula = /(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g;

const cell = (text: string) => `"${text.replace(formula, "$1'").replace(/"/g, '""')}"`;
const line = (cells: string[]) => `${cells.map(cell).join(",")}\r\n`;

function lineOf(entry: Entry) {
  const { what, detail } = describe(entry);
  const by = entry.kind === "command" ? entry.with?.by : entry.fields?.by;
  return line([
    textOf(entry.id),
    sortable(entry.at),
    entry.at,
    kinds[entry.kind],
    entry.mode ?? "live",
    textOf(entry.event),
    entry.rule ?? "",
    textOf(by ?? ""),
    what,
    detail,
  ]);
}

// Downloads the newest entries that match, oldest first, and gives their number.
export async function exportCsv(search: object) {
  const pages: string[] = [];
  let rows = 0;
  for (let before: number | undefined; rows < mostRows; ) {
    const entries = await ask<Entry[]>("log", { ...search, limit: page, before });
    pages.unshift(entries.map(lineOf).join(""));
    rows += entries.length;
    before = entries[0]?.id;
    if (entries.length < page) break;
  }
  // The byte order mark tells Excel that this is UTF-8.
  const file = new Blob(["\uFEFF", line(heads), ...pages], { type: "text/csv" });
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(file);
  anchor.download = `journal-${sortable(Date.now()).slice(0, 10)}.csv`;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
  return rows;
}
