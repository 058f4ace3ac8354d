// The page's state, and what the visitor can do to it.

import { $, toast } from "./dom.js";
import { showClock, wireClock } from "./clock.js";
import { coach, refreshCoach, wireCoach } from "./coach.js";
import { leadFirstApproval } from "./first-approval.js";
import { showHome } from "./home.js";
import { introduce, showChannel, showThread } from "./messages.js";
import { showModal, wireModal } from "./modal.js";
import { get, nameOf, names, post } from "./server.js";
import { markSuggestion, showChannels, showPeople, showSuggestions } from "./sidebar.js";
import { refreshTables } from "./tables.js";

const setup = { people: [], suggestions: [], ...(await get("setup")) };
const saved = new URLSearchParams(location.hash.slice(1));
const view = { as: "", channel: saved.get("channel"), thread: saved.get("thread"), tables: false, home: false };
const read = new Map(); // how many messages each person has seen in each channel
let state = { channels: [] };
let polling;

const act = (action, details) => post(action, { as: view.as, ...details });
const currentChannel = () => state.channels.find((c) => c.id === view.channel);
const showPane = (pane) => (document.body.dataset.pane = pane);
const isShowing = (id) => $(id).offsetParent !== null;
const titleOf = (channel) => (channel.kind === "im" ? nameOf(setup.bot) : channel.name || channel.id);

function go(change) {
  // Going anywhere else leaves the Home tab.
  Object.assign(view, Object.keys(change).length > 0 && { home: false }, change);
  render();
  history.replaceState(null, "", `#${new URLSearchParams({ as: view.as, channel: view.channel ?? "", thread: view.thread ?? "" })}`);
}

function render() {
  const channel = currentChannel();
  if (!channel) return;
  const direct = channel.kind === "im";
  const title = (direct ? "" : "#") + titleOf(channel);
  const root = channel.messages.find((m) => m.ts === view.thread);
  read.set(view.as + channel.id, channel.messages.length);

  showChannels(state.channels.map((c) => ({
    id: c.id, kind: c.kind, name: titleOf(c), current: c === channel && !view.tables && !view.home,
    unread: c.kind === "im" ? c.messages.length - (read.get(view.as + c.id) ?? 0) : 0,
  })), chooseChannel);
  $("show-tables").setAttribute("aria-current", view.tables);
  $("show-home").setAttribute("aria-current", view.home);
  $("home").hidden = !view.home;
  $("channel").hidden = view.tables || view.home;
  $("database").hidden = !view.tables;
  $("thread").hidden = !root;
  $("channel-name").textContent = $("thread-channel").textContent = title;
  $("intro").hidden = channel === state.channels[0] && !root; // beside a card, its button would compete with Approve
  $("welcome").hidden = !$("intro").hidden;
  $("intro-title").textContent = direct ? `Your messages with ${title}` : `Welcome to ${title}`;
  $("intro-text").textContent = direct ? "No mention is needed here." : `Mention @${nameOf(setup.bot)} to start.`;
  $("composer-text").placeholder = direct ? `Message ${title}` : `Say hello to @${nameOf(setup.bot)}`;
  $("status").textContent = root?.status ? `${nameOf(setup.bot)} ${root.status}` : "";

  showChannel($("messages"), channel, view.thread, { press, openThread });
  if (channel.messages.length === 0) $("messages").parentElement.scrollTop = 0; // the first screen is read from its top
  showThread($("replies"), channel, root?.ts ?? "", { press });
  showHome(state.home, press);
  showModal(state.modal, pressInModal);
  refreshCoach();
}

function receive(next) {
  const privateNotes = () => currentChannel()?.messages.filter((m) => m.ephemeral && !m.thread).length;
  const [before, samePerson, wasDirect] = [privateNotes(), document.body.dataset.as === view.as, currentChannel()?.kind === "im"];
  state = next;
  showClock(state.now);
  for (const c of state.channels) names.set(c.id, c.name);
  if (!currentChannel()) {
    go({ channel: (state.channels.find((c) => wasDirect && c.kind === "im") ?? state.channels[0])?.id, thread: null, home: view.home });
  } else if (samePerson && privateNotes() > before && !isShowing("channel") && !view.home) {
    // A refusal arrives in the channel, which a thread covers on a small screen.
    go({ thread: null, tables: false });
  } else {
    render();
  }
  document.body.dataset.as = view.as;
  if (view.tables) refreshTables();
}

async function poll(signal, onFirst) {
  for (let after = 0; !signal.aborted; ) {
    const next = await get(`state?${new URLSearchParams({ as: view.as, after })}`, signal).catch(() => null);
    if (signal.aborted) return;
    $("offline").hidden = next !== null;
    after = next?.revision ?? 0;
    if (next) {
      receive(next);
      onFirst();
    } else {
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

// actAs resolves once the page shows what that person sees.
function actAs(account) {
  view.as = account;
  showPeople(setup.people, account, (chosen) => {
    showPane("chat");
    actAs(chosen).then(() => view.home && openHome());
  });
  polling?.abort();
  polling = new AbortController();
  return new Promise((resolve) => poll(polling.signal, resolve)).then(() => go({}));
}

function chooseChannel(channel) {
  showPane("chat");
  go({ channel, thread: null, tables: false });
}

function openHome() {
  showPane("chat");
  go({ home: true, thread: null, tables: false });
  act("home/open").catch((error) => toast(error.message));
}

function openThread(thread) {
  go({ thread });
  $("reply-text").focus();
}

function closeThread() {
  go({ thread: null });
  $("composer-text").focus();
}

// press takes no message for a button of the Home tab.
async function press({ label, value, url }, button, message) {
  const [, channel, seconds, micros] = url?.match(/\/archives\/(\w+)\/p(\d+)(\d{6})/) ?? [];
  if (state.channels.some((c) => c.id === channel)) {
    return go({ channel, thread: new URL(url).searchParams.get("thread_ts") ?? `${seconds}.${micros}`, tables: false });
  }
  button.setAttribute("aria-busy", true);
  await act(message ? "click" : "home/click", { channel: view.channel, ts: message?.ts, label, value }).catch((error) => toast(error.message));
  button.removeAttribute("aria-busy");
}

async function pressInModal(pressed, button) {
  if (pressed.url?.includes("/archives/")) return act("dismiss").then(() => press(pressed, button));
  await act("modal/click", { label: pressed.label }).catch((error) => toast(error.message));
}

async function tryFirstApproval() {
  $("start").disabled = true;
  await leadFirstApproval(setup.firstApproval, { view, actAs, go, currentChannel, showTour }).catch((error) => toast(error.message));
  $("start").disabled = false;
}

function showTour() {
  coach(null);
  showPane("guide");
  $("suggestions").querySelector("button").focus();
}

async function trySuggestion(index) {
  const { title, explanation, row, as, channel, home, text, inThread } = setup.suggestions[index];
  const next = index + 1 < setup.suggestions.length && { label: "Next step", go: () => trySuggestion(index + 1) };
  markSuggestion(index);
  showPane("chat");
  coach({ row, describe: () => ({ title: `${index + 1}. ${title}`, text: explanation, next }) });
  if (as && as !== view.as) await actAs(as);
  if (home) return openHome();
  if (channel && channel !== view.channel) go({ channel, thread: null });
  const thread = view.thread || currentChannel().messages.findLast((m) => !m.thread && !m.ephemeral)?.ts;
  if (!text) return go({ thread, tables: false });
  const box = inThread && thread ? "reply-text" : "composer-text";
  go(box === "reply-text" ? { thread } : { thread: null, tables: false });
  $(box).value = text;
  $(box).focus();
}

// followPost opens the thread of a new message, unless that would cover a refusal.
async function followPost(ts) {
  await actAs(view.as); // catches up, so that the message is there
  if (currentChannel().messages.some((m) => m.ephemeral && !m.thread && m.ts > ts)) return;
  go({ thread: ts });
  if (!isShowing("channel")) $("reply-text").focus();
}

// A service's account starts with B, and its posts need no mention.
const isUnheard = (text) => !text.includes("@") && currentChannel().kind !== "im" && !view.as.startsWith("B");

function wireComposer(form, box, threadOf) {
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [text, channel, thread] = [box.value, view.channel, threadOf()];
    if (!text.trim()) return;
    box.value = "";
    $("toast").hidden = true;
    if (thread) $("replies").lastChild.scrollIntoView({ block: "end" });
    try {
      const { ts, warning } = await act("say", { channel, thread, text });
      if (warning) toast(warning);
      else if (ts && !thread && isUnheard(text)) toast(`The agent hears a new message only if it mentions @${nameOf(setup.bot)}.`, "hint");
      if (ts && !thread && channel === view.channel) await followPost(ts);
    } catch (error) {
      box.value ||= text;
      toast(error.message);
    }
  });
}

async function restart() {
  Object.assign($("restart"), { disabled: true, textContent: "Restarting…" });
  await act("restart").then(() => toast("The bot has restarted.", "info"), (error) => toast(error.message));
  Object.assign($("restart"), { disabled: false, textContent: "Restart the bot" });
}

for (const [id, name] of Object.entries(setup.names)) names.set(id, name);
introduce(setup);
showSuggestions(setup.suggestions, trySuggestion);
wireModal(act);
wireClock(act);
wireCoach();
wireComposer($("composer"), $("composer-text"), () => "");
wireComposer($("reply"), $("reply-text"), () => view.thread);

$("team").textContent = `${setup.team} · simulated Slack`;
$("no-model").hidden = !setup.noModel;
$("start").hidden = !setup.firstApproval;
$("start").addEventListener("click", tryFirstApproval);
Object.assign($("show-tour"), { hidden: setup.suggestions.length === 0, textContent: `See the tour: ${setup.suggestions.length} things to try` });
$("show-tour").addEventListener("click", showTour);
$("restart-area").hidden = !setup.canRestart;
$("clock-area").hidden = !setup.canAdvance;
$("show-home").addEventListener("click", openHome);
$("restart").addEventListener("click", restart);
$("thread-close").addEventListener("click", closeThread);
$("thread").addEventListener("keydown", (event) => event.key === "Escape" && closeThread());
$("show-tables").hidden = !setup.hasTables;
$("show-tables").addEventListener("click", () => {
  showPane("chat");
  go({ tables: true });
  if (!isShowing("database")) go({ thread: null });
  refreshTables();
});
for (const tab of $("tabs").querySelectorAll("button")) {
  tab.addEventListener("click", () => showPane(tab.dataset.tab));
}

if (setup.hasTables) refreshTables();
await actAs((setup.people.find((p) => p.account === saved.get("as")) ?? setup.people[0])?.account);
document.body.dataset.ready = true;
