// Messages, in a channel or a thread.

import { drawBlocks } from "./blocks.js";
import { el, sync } from "./dom.js";
import { emoji, mrkdwn } from "./inline.js";
import { nameOf } from "./server.js";

let bot;
let people = [];

export function introduce(setup) {
  bot = setup.bot;
  people = setup.people.map((person) => person.account);
}

export function avatar(user) {
  if (user === bot) return el("img", { class: "avatar", src: "/static/icon.svg", alt: "" });
  const initials = nameOf(user).match(/(?<![\p{L}\p{N}])\p{L}|\d+$/gu) ?? ["?"];
  return el("span", { class: "avatar", "data-tint": Math.max(people.indexOf(user), 0) % 8, "aria-hidden": true },
    initials.slice(0, 2).join("").toUpperCase());
}

const clock = (ts) => new Date(ts * 1000).toLocaleTimeString([], { timeStyle: "short" });

function threadLink(m, openThread) {
  const label = m.replies ? `${m.replies} ${m.replies === 1 ? "reply" : "replies"}` : "Reply in thread";
  return el("button", { type: "button", class: "thread-link", "data-replies": m.replies, click: () => openThread(m.ts) },
    m.repliers.map(avatar), label);
}

const drawAttachment = (a) => el("div", { class: "attachment" }, el("strong", {}, mrkdwn(a.title ?? "")), el("div", {}, mrkdwn(a.text ?? "")));

function drawMessage(m, { press, openThread }) {
  const body = m.blocks ? drawBlocks(m.blocks, (what, button) => press(what, button, m)) : m.text && el("div", {}, mrkdwn(m.text));
  return el("article", {
    class: "message",
    tabindex: -1,
    "data-ts": m.ts,
    "data-user": m.user,
    "data-event-type": m.eventType,
    "data-ephemeral": m.ephemeral,
    "data-open": m.open || undefined,
  },
    m.ephemeral && el("p", { class: "only-you" }, "Only visible to you"),
    avatar(m.user),
    el("div", { class: "body" },
      el("header", {}, el("strong", {}, nameOf(m.user)), m.app && el("span", { class: "app" }, "APP"), el("time", {}, clock(m.ts))),
      el("div", { class: "blocks" }, body, m.attachments?.map(drawAttachment)),
      m.reactions && el("div", { class: "reactions" }, m.reactions.map((name) => el("span", { title: name }, `${emoji(name)} 1`))),
      m.repliers && threadLink(m, openThread)));
}

// show draws messages in a list, and follows the newest unless the reader has
// scrolled back. A new ephemeral answers what they just did, so it always shows.
function show(list, where, messages, handlers) {
  const box = list.parentElement;
  const answered = messages.at(-1)?.ephemeral && messages.at(-1).ts !== list.lastChild?.dataset.ts;
  const following = answered || list.dataset.where !== where || box.scrollHeight - box.scrollTop - box.clientHeight < 80;
  list.dataset.where = where;
  sync(list, messages, (m) => `${where} ${m.ts}`, (m) => drawMessage(m, handlers));
  if (following) box.scrollTop = box.scrollHeight;
}

export function showChannel(list, channel, openTS, handlers) {
  const roots = channel.messages.filter((m) => !m.thread).map((m) => {
    if (m.ephemeral) return m;
    const replies = channel.messages.filter((r) => r.thread === m.ts && !r.ephemeral);
    return { ...m, open: m.ts === openTS, replies: replies.length, repliers: [...new Set(replies.map((r) => r.user))].slice(0, 4) };
  });
  show(list, channel.id, roots, handlers);
}

export function showThread(list, channel, ts, handlers) {
  show(list, `${channel.id}/${ts}`, channel.messages.filter((m) => m.ts === ts || m.thread === ts), handlers);
}
