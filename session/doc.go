// Package session turns a chat thread into one durable conversation with an agent.
//
// # Promises
//
// Every message to the bot belongs to exactly one session. It counts once, however often it
// is delivered.
//
// Only someone with standing directs a session. A message from anyone else is kept outside the
// history, where no agent can read it. Past a rate limit, such a message is only recorded and
// audited. Its text is not kept, and its sender gets no answer.
//
// A thread's turns run one at a time, in order. Each message, question and outcome gets at most
// one turn. The history is ordered by turn, so a message that arrives during a turn comes after
// that turn's answer.
//
// An agent's call commits together with its request. A turn that runs again after a crash sees
// its earlier calls. The same write, proposed twice in one turn, is one request.
//
// While it answers a decider's question, the agent may only read. Policy judges that read twice:
// for the asker, and for the thread's requesters, who will see the answer.
//
// The agent cannot run unattended. It gets only a few turns in a row without a person's message.
// It may not propose after a denial, expiry, cancel, undeliverable card, question, comment,
// change to the action, request that was set aside, stop or end. It may propose again once
// someone with standing speaks.
//
// A program's post or a schedule starts a turn only through a [Trigger]. A schedule starts at
// most one turn for each of its times. An [Outsider] takes no turns, and has limits of its own.
//
// A session ends when it is idle, or when someone ends it. The next reply or outcome continues
// it, with the same history, owner, invitations and requesters.
//
// # What is left to the caller
//
// The [Door] is trusted to say who sent a [Message], and to label the agent's words. Call
// [Service.RequestChanged] from [approvals.Config.Changed], and keep the store running.
//
// An [Agent] is not trusted. If it runs in this process, its [Turn] must be its only way to
// apply an action.
package session
