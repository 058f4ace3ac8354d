// The question that Slack's client asks before it sends the press of a button that has one.

import { el } from "./dom.js";
import { textObject } from "./inline.js";

export function askFirst(question, press) {
  if (!question) return press();
  const answer = (text, style, then) =>
    el("button", { type: "button", class: `button ${style}`, "data-button": text.text, click: () => (box.close(), then?.()) }, textObject(text));
  const box = el("dialog", { id: "confirm", "aria-label": question.title.text, close: () => box.remove() },
    el("h2", {}, textObject(question.title)), el("p", {}, textObject(question.text)),
    el("footer", {}, answer(question.deny, ""), answer(question.confirm, question.style ?? "primary", press)));
  document.body.append(box);
  box.showModal();
}
