// The sample database, with whatever differs from its first reading marked.

import { $, el, sync, toast } from "./dom.js";
import { get } from "./server.js";

let original;
let latest = 0;

function drawTable({ name, columns, rows }) {
  const before = new Map(original.find((table) => table.name === name)?.rows?.map((row) => [row[0], row]));
  const drawRow = (row) => el("tr", { "data-row": row[0] }, row.map((value, i) =>
    el("td", { title: value, "data-changed": before.get(row[0])?.[i] !== value || undefined }, value)));
  return el("section", { "data-table": name },
    el("h3", {}, name),
    el("div", { class: "sheet" }, el("table", {},
      el("thead", {}, el("tr", {}, columns.map((column) => el("th", { scope: "col" }, column)))),
      el("tbody", {}, rows?.length ? rows.map(drawRow) : el("tr", {}, el("td", { colspan: columns.length, class: "hint" }, "No rows yet"))))));
}

export async function refreshTables() {
  const mine = ++latest;
  try {
    const tables = (await get("tables")) ?? [];
    original ??= tables;
    if (mine === latest) sync($("tables"), tables, (table) => table.name, drawTable);
  } catch (error) {
    toast(error.message);
  }
}
