// Package slacksim stands in for Slack. It speaks the real wire protocol on loopback, so
// tests, benchmarks and the demo all run the same bot that ships.
//
// A [Sim] has two sides. For the bot, it sends signed events, and is an [net/http.Handler] that
// serves the Web API, Socket Mode and file downloads under /api/. For Go code, it is a workspace
// with people. [Sim.Say], [Sim.Click] and [Sim.Submit] act as one of them, and [Sim.Wait] waits
// for the answer.
//
// It is strict with the bot. It decodes requests with its own types, and not with the bot's
// client library. It enforces Block Kit's limits, delivers a mention twice, echoes the bot's own
// posts, retries events, never retries clicks and returns short pages. Where Slack's behaviour
// is undocumented, it does what is harder for the bot.
//
// It is lenient with people. Anyone may speak or click anywhere, even after they are
// deactivated, because the bot must not rely on Slack to stop them.
package slacksim
