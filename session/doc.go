// Package session turns a chat thread into one durable conversation with an agent.
//
// # Promises
//
// Every message addressed to the bot belongs to exactly one session, once, however
// often it is delivered. Only someone with standing directs a session; a message
// without standing is kept apart from the history, where no agent can read it.
//
// Each message and each outcome gets one turn, in order. A turn that runs again
// after a crash finds its earlier calls and proposes none of them twice. The agent
// cannot run unattended: turns without a person's message are capped, and after a
// denial, expiry, cancel, question, comment, stop or end it may not propose until someone
// with standing speaks. A program's post reaches the agent only through a [Trigger].
//
// A session ends when idle or when told to. The next reply or outcome opens a
// continuation with the same history, owner, invitations and requesters.
package session
