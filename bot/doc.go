// Package bot is the Slack door.
//
// An [Inbox] takes deliveries by signed HTTP or Socket Mode and passes them to
// sessions and approvals. An [Outbox] posts what those have to say. Both reach
// Slack through a [Workspace].
//
// Files are named for their job. On the way in, transport_* receives and acknowledges;
// events, message_*, interactions, slash_* and home_* read what came; decisions passes
// choices to approvals; directory_* syncs people and groups; and catchup_* reads what was
// missed. On the way out, card_* keeps cards up to date and outbox_* posts everything
// else. workspace_* calls the Web API. [NewInbox] shows which part uses which.
//
// # Promises
//
// A delivery that changes anything is acknowledged only once it is stored, and counts once
// however often it comes. The account behind it is the one that Slack's authenticated
// delivery names; no text or button value can name another.
//
// A thread's messages are posted in order. Slack has no idempotency key, so each
// carries an ID in its metadata and is looked for before it is posted again. A card
// is redrawn on every change. If no copy of it can reach a decider, its request is closed.
//
// # What is left to the caller
//
// All posting is done by jobs, so the store must run. Both RequestChanged methods belong
// in [approvals.Config.Changed], as in the example. A bot that lists people by e-mail or has
// user groups calls [Inbox.DirectoryChanged]. One that reads what it missed calls
// [Inbox.CatchUp] at start. Both call [Inbox.Resume] every few seconds.
package bot
