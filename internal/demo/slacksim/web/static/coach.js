// The strip above the conversation: what to do now, and the row that it will change.

import { $, sync, toast } from "./dom.js";
import { drawTable, readRow } from "./tables.js";

let step = null;
let next = null;
let latest = 0;

// coach begins a step, or ends it if given null. Its describe function gets the values of
// its row, if it has one, and returns {title, text, next: {label, go}}, or null to hide it.
export function coach(begun) {
  step = begun && { ...begun };
  return refreshCoach();
}

export async function refreshCoach() {
  const mine = ++latest;
  const table = step?.row && (await readRow(step.row).catch((error) => toast(error.message)));
  if (mine !== latest) return;
  if (table) step.before ??= table.rows;
  const words = step?.describe(table?.rows[0] ?? []);
  const height = $("coach").offsetHeight;
  next = words?.next;
  $("coach").hidden = !words;
  $("coach-next").hidden = !next;
  for (const [id, text] of Object.entries({ "coach-title": words?.title, "coach-text": words?.text, "coach-next": next?.label })) {
    if ($(id).textContent !== (text ?? "")) $(id).textContent = text ?? ""; // or a screen reader says it again
  }
  sync($("coach-row"), table ? [{ ...table, before: step.before }] : [], (t) => t.name, (t) => drawTable(t, t.before, `In the database: ${t.name}`));
  // The strip takes its room from the top of the messages, so that the newest stays in view.
  for (const list of [$("messages"), $("replies")]) list.parentElement.scrollTop += Math.max($("coach").offsetHeight - height, 0);
}

export function wireCoach() {
  $("coach-close").addEventListener("click", () => coach(null));
  $("coach-next").addEventListener("click", () => next.go());
}
