// Running text: mrkdwn, plain_text and the spans of rich text.

import { el, link } from "./dom.js";
import { nameOf } from "./server.js";

const emojis = new Map(Object.entries({
  white_check_mark: "✅", heavy_check_mark: "✔️", x: "❌", no_entry: "⛔", no_entry_sign: "🚫", warning: "⚠️",
  hourglass: "⌛", hourglass_flowing_sand: "⏳", alarm_clock: "⏰", eyes: "👀", lock: "🔒", shield: "🛡️", key: "🔑",
  robot_face: "🤖", speech_balloon: "💬", gear: "⚙️", information_source: "ℹ️", question: "❓", grey_question: "❔",
  memo: "📝", bell: "🔔", "+1": "👍", "-1": "👎", wave: "👋", tada: "🎉", arrows_counterclockwise: "🔄",
}));

export const emoji = (name) => emojis.get(name) ?? `:${name}:`;

const withEmoji = (text) => text.replace(/:([a-z0-9_+-]+):/g, (_, name) => emoji(name));
const unescape = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
const mention = (sign, id) => el("span", { class: "mention", "data-mention": id }, sign + nameOf(id));

const midnight = (at) => new Date(at).setHours(0, 0, 0, 0);
const SIX_MONTHS = 182 * 864e5;

function date(seconds, format = "") {
  const at = new Date(seconds * 1000);
  const year = Math.abs(at - Date.now()) < SIX_MONTHS ? undefined : "numeric"; // as Slack shows it
  const day = at.toLocaleDateString([], { year, month: "short", day: "numeric" });
  const time = at.toLocaleTimeString([], { timeStyle: "short" });
  const near = { 0: "today", 1: "tomorrow", "-1": "yesterday" }[Math.round((midnight(at) - midnight(new Date())) / 864e5)];
  return format.replace(/\{(date\w*|time\w*|ago)\}/g, (_, token) => (token.startsWith("time") ? time : (token.endsWith("_pretty") && near) || day));
}

// markup draws what mrkdwn puts between angle brackets.
function markup(inside) {
  const [target, ...rest] = unescape(inside).split("|");
  const [command, ...args] = target.split("^");
  if (target[0] === "@" || target[0] === "#") return mention(target[0], target.slice(1));
  if (command === "!date") return date(Number(args[0]), args[1]);
  if (command === "!subteam") return mention("@", args[0]);
  if (target[0] === "!") return mention("@", target.slice(1));
  return link(target, rest.join("|"));
}

const tags = { "*": "strong", _: "em", "~": "s" };
const token = /```\n?([^]+?)```\n?|`([^`\n]+)`|<([^<>]+)>|(?<![\p{L}\p{N}])([*_~])(\S|\S[^\n]*?\S)\4(?![\p{L}\p{N}])|^&gt; ?(.*)\n?/gmu;

export function mrkdwn(source) {
  const parts = [];
  let done = 0;
  for (const match of source.matchAll(token)) {
    const [whole, block, code, bracketed, mark, styled, quoted] = match;
    parts.push(withEmoji(unescape(source.slice(done, match.index))));
    if (block) parts.push(el("pre", {}, unescape(block)));
    else if (code) parts.push(el("code", {}, unescape(code)));
    else if (bracketed) parts.push(markup(bracketed));
    else if (mark) parts.push(el(tags[mark], {}, mrkdwn(styled)));
    else parts.push(el("blockquote", {}, mrkdwn(quoted)));
    done = match.index + whole.length;
  }
  return [...parts, withEmoji(unescape(source.slice(done)))];
}

export function textObject(object) {
  if (!object) return "";
  if (object.type === "mrkdwn") return mrkdwn(object.text);
  return object.emoji === false ? object.text : withEmoji(object.text);
}

function bareSpan(span) {
  switch (span.type) {
    case "link": return link(span.url, span.text);
    case "user": return mention("@", span.user_id);
    case "usergroup": return mention("@", span.usergroup_id);
    case "channel": return mention("#", span.channel_id);
    case "broadcast": return mention("@", span.range);
    case "emoji": return emoji(span.name);
    case "date": return date(span.timestamp, span.format);
    default: return span.text ?? span.value;
  }
}

const styles = Object.entries({ code: "code", bold: "strong", italic: "em", strike: "s", underline: "u" });

export const span = (s) => styles.reduce((inner, [flag, tag]) => (s.style?.[flag] ? el(tag, {}, inner) : inner), bareSpan(s));
