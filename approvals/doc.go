// Package approvals stands between an agent's proposal and its effect.
//
//	Prepare, Submit   schema, facts, policy: refuse, allow, or ask people
//	Decide            the one check of every decision, by whatever route it came
//	(a job)           facts again, policy again, votes again; then the effect
//
// # Promises
//
// A request freezes what was proposed, what was true, what the card says and who
// asked. What runs is that frozen value. Policy denies by default, and a rule
// that cannot be evaluated denies. Nobody approves their own request.
//
// An approval takes effect at most once, and only if the facts that the approver
// saw still hold at the write. Once an attempt may have started, "not applied" is
// reported only with proof; otherwise the outcome is [Unknown].
//
// A target without a ledger cannot be asked what happened. Its call is recorded as
// begun before it is made, and is repeated only if the operator has declared that safe
// and the second check still passes.
//
// A grant lends one request's votes to later ones, which are checked like any other. A
// budget is held from the proposal on, so parallel requests cannot overrun it. No write
// begins once a pause has committed, but one that has begun is not interrupted.
//
// Every proposal, decision, refusal and effect is written to the store's log in
// the transaction that records it. A refusal is therefore a result to commit,
// never an error.
//
// Functions that take a transaction do no I/O, so that a door can commit its own
// records together with theirs.
package approvals
