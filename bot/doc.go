// Package bot connects sessions and approvals to Slack.
//
// An [Inbox] receives deliveries, such as messages and clicks, by signed HTTP or Socket Mode.
// It passes them to sessions and approvals. An [Outbox] posts the cards, answers and notices.
// Both call Slack through a [Workspace]. [NewInbox] shows which part uses which.
//
//	transport_*             receive and acknowledge deliveries
//	events, message_*,
//	interactions,
//	slash_*, home_*         handle each kind of delivery
//	decisions*              pass people's choices to approvals
//	directory_*             keep people and groups up to date
//	catchup_*               read the messages that were missed during downtime
//	card_*                  keep cards up to date
//	outbox_*                post everything else
//	workspace_*             call the Web API, within each method's rate limit
//
// # Promises
//
// A delivery that changes anything is acknowledged only after it is stored. It counts once,
// however often Slack sends it. Its sender is the account that Slack's authenticated delivery
// names. No text or button value can name another.
//
// A delivery that cannot be handled in 1.5 seconds is stored as it came, acknowledged, and
// handled by a job. A later message can then overtake it, but nothing overtakes a denial,
// cancel, revoke or pause. Those have a lane of their own, and no write begins while one waits there.
//
// A thread's messages are posted in order. Slack has no idempotency key, so each message
// carries an ID in its metadata. The bot looks for that ID before it posts the message again.
//
// A card is redrawn on every change. If no copy of it can reach a decider, its request is closed.
//
// # What is left to the caller
//
// Jobs do all the posting, so the store must run. Call both RequestChanged methods from
// [approvals.Config.Changed], as the example does.
//
// If people are listed by e-mail or roles use user groups, call [Inbox.DirectoryChanged].
// To read missed messages, call [Inbox.CatchUp] at start. In either case, also call
// [Inbox.Resume] every few seconds.
package bot
