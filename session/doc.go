// Package session turns a chat thread into one durable conversation with an agent.
//
// # Promises
//
// Every message addressed to the bot belongs to exactly one session, once, however
// often it is delivered. Only someone with standing directs a session; a message
// without standing is kept apart from the history, where no agent can read it. Past a rate,
// such a message is only recorded and audited: its text is not kept, and nobody is told.
//
// A thread's turns run one at a time, in order: at most one for each message, question
// and outcome. A turn that runs again after a crash finds its earlier calls, and the same
// write proposed twice in it is one request.
//
// The agent cannot run unattended. Turns without a person's message are capped, and after
// a denial, expiry, cancel, undeliverable card, question, comment, stop or end it may not
// propose until someone with standing speaks. A program's post starts a turn only through
// a [Trigger], and so does a schedule, at most once for each of its times. An [Outsider]
// takes no turns, and has limits of its own.
//
// A session ends when idle or when told to. The next reply or outcome opens a
// continuation with the same history, owner, invitations and requesters.
//
// # What is left to the caller
//
// The [Door] is trusted to say who sent a [Message], and to label the agent's words.
// [Service.RequestChanged] belongs in [approvals.Config.Changed], and the store must run.
// An [Agent] is not trusted, but one in this process must be given nothing besides its
// [Turn] that could apply an action.
package session
