// The sample database, with whatever differs from its first reading marked.

import { $, el, sync, toast } from "./dom.js";
import { get } from "./server.js";

let original;
let latest = 0;

// drawTable marks the values that differ from those in earlier, a list of rows.
export function drawTable({ name, columns, rows }, earlier, title = name) {
  const before = new Map(earlier?.map((row) => [row[0], row]));
  const drawRow = (row) => el("tr", { "data-row": row[0] }, row.map((value, i) =>
    el("td", { title: value, "data-changed": before.get(row[0])?.[i] !== value || undefined }, value)));
  return el("section", { "data-table": name },
    el("h3", {}, title),
    el("div", { class: "sheet" }, el("table", {},
      el("thead", {}, el("tr", {}, columns.map((column) => el("th", { scope: "col" }, column)))),
      el("tbody", {}, rows?.length ? rows.map(drawRow) : el("tr", {}, el("td", { colspan: columns.length, class: "hint" }, "No rows yet"))))));
}

// readRow returns a table cut down to one row, or to none if that row is gone.
export async function readRow({ table, key }) {
  const found = (await get("tables")).find(({ name }) => name === table);
  return { ...found, rows: found.rows.filter((row) => row[0] === key) };
}

export async function refreshTables() {
  const mine = ++latest;
  try {
    const tables = (await get("tables")) ?? [];
    original ??= tables;
    const draw = (table) => drawTable(table, original.find(({ name }) => name === table.name)?.rows);
    if (mine === latest) sync($("tables"), tables, (table) => table.name, draw);
  } catch (error) {
    toast(error.message);
  }
}
