// The lists around the conversation: channels, people and things to try.

import { $, el, sync } from "./dom.js";
import { avatar } from "./messages.js";
import { nameOf } from "./server.js";

export function showChannels(channels, choose) {
  sync($("channels"), channels, (c) => c.id, (c) =>
    el("button", { type: "button", class: "nav", "data-channel": c.id, "data-kind": c.kind, "aria-current": c.current, click: () => choose(c.id) },
      el("span", { class: "glyph", "aria-hidden": true }, c.kind === "im" ? "@" : "#"),
      c.name,
      c.unread > 0 && el("span", { class: "badge", "aria-label": `${c.unread} unread` }, String(c.unread))));
}

export function showPeople(people, current, choose) {
  sync($("people"), people.map((p) => ({ ...p, current: p.account === current })), (p) => p.account, (p) =>
    el("button", { type: "button", class: "person", "data-account": p.account, title: p.note, "aria-pressed": p.current, click: () => choose(p.account) },
      avatar(p.account),
      el("span", {}, el("strong", {}, p.name), el("small", {}, [p.roles?.join(", "), p.note].filter(Boolean).join(" · ")))));
  for (const speaker of document.querySelectorAll(".speaker")) {
    speaker.replaceChildren(avatar(current), `as ${nameOf(current)}`);
  }
}

export function markSuggestion(index) {
  const button = $("suggestions").querySelector(`[data-suggestion="${index}"]`);
  $("suggestions").querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "step");
  button.dataset.tried = true;
}

export function showSuggestions(suggestions, choose) {
  $("suggestions").replaceChildren(...suggestions.map((s, i) =>
    el("li", {}, s.chapter && el("h3", {}, s.chapter), el("button", { type: "button", "data-suggestion": i, click: () => choose(i) },
      el("strong", {}, s.title),
      el("span", {}, s.explanation),
      s.as && el("small", {}, avatar(s.as), `as ${nameOf(s.as)}`)))));
  document.body.toggleAttribute("data-unguided", suggestions.length === 0);
}
