// Package approvals stands between an agent's proposal and its effect.
//
//	Prepare, Submit   schema, facts, policy: refuse, allow, or ask people
//	PrepareDecision   what a decision needs from outside its transaction
//	Decide            the one check of every decision, by whatever route it came
//	(a job)           facts again, policy again, votes again; then the effect
//
// Two tables hold a request's life. lifecycle.go lists every move between phases, and
// choices.go says who may make each choice, and when.
//
// # Promises
//
// A request freezes what was proposed, what was true, what the card says and who
// asked. What runs is that frozen value. Policy denies by default, and a rule
// that cannot be evaluated denies. Nobody approves their own request.
//
// An approval takes effect at most once, and only if policy, the votes and the bound
// facts that the approver saw pass a second check. Once an attempt may have started,
// "not applied" is reported only with proof; otherwise the outcome is [Unknown].
//
// A target with a ledger runs that check inside its writing transaction. A [Remote] runs
// it just before its call, so there the facts can still move in between. The call is
// recorded as begun before it is made, and is repeated only inside the Remote's Window
// and after the check has passed again.
//
// A no always counts. Until the write begins, a denial, cancel, revoke or pause stops it,
// by the last known roles and whatever has been edited. An edit never starts a request.
//
// A grant lends one request's votes to later ones, which are checked like any other. A
// budget is held from the proposal on, so parallel requests cannot overrun it. A pause
// holds every write that has not passed its second check, and interrupts none that has.
//
// Every proposal, decision, refusal and effect is written to the store's log in
// the transaction that records it. A refusal is therefore a result to commit,
// never an error.
//
// Functions that take a transaction touch nothing but the store, so that a door can
// commit its own records together with theirs.
//
// # What is left to the caller
//
// A door is trusted: the account in a [Decision] and the requesters in an [Origin] must
// come from its own authentication. A [Runner] is trusted to call [Effect.Check] before
// it writes, and to report only what it can prove. The agent is not trusted at all.
// Call [Service.Review] at start and after each change of policy.
// Without [Config.Confirm], a vote counts until the directory is told that its account is closed.
package approvals
