// Package slacksim stands in for Slack. It speaks the real wire protocol on
// loopback, so the bot under test, under load or in the demo is the bot that
// ships.
//
// A [Sim] has two sides. To the bot it is an [net/http.Handler] serving the Web
// API, Socket Mode and file downloads, all below /api/, and a sender of signed
// events. To Go code it is a workspace full of people: [Sim.Say], [Sim.Click]
// and [Sim.Submit] act as one of them, and [Sim.Wait] watches for the answer.
//
// It is strict with the bot. It decodes requests with its own types rather than
// the bot's client library, enforces Block Kit's limits, delivers a mention
// twice, echoes the bot's own posts, retries events, never retries clicks and
// returns short pages. Where Slack's behaviour is undocumented it picks the
// reading that is worse for the bot.
//
// It is lenient with people. Anyone may speak or click anywhere, even once
// deactivated, because the bot must not count on Slack to stop them.
package slacksim
