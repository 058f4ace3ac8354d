// Package approvals takes an agent's proposal through policy and approval, and then runs it.
//
//	Prepare, Submit   check the arguments, read the facts, then refuse, allow or ask people
//	PrepareDecision   do the part of a decision that needs the network, and name its locks
//	Decide            check and record a decision, by whatever route it came
//	(a job)           check the facts, the policy and the approvals again, then write
//
// lifecycle.go lists every move between a request's phases. choices.go says who may make
// each choice, and when.
//
// # Promises
//
// A request freezes its arguments, facts, card and requesters. Those frozen values are what
// runs. Policy denies by default, and a rule that cannot be evaluated denies. Nobody approves
// their own request.
//
// An approval takes effect at most once. Just before the write, a second check looks at the
// policy, the approvals and the bound facts that the approver saw. Once a write may have
// started, "not applied" is reported only with proof. Without proof the outcome is [Unknown].
//
// A back end with a ledger runs the second check inside its writing transaction. A [Remote]
// runs it just before its call, so the facts can still change in between. The call is recorded
// as begun before it is made. It is repeated only inside the Remote's Window, and only after
// the check has passed again.
//
// A denial, cancel, revoke or pause stops a request until its write begins. It is checked
// against the last known roles, and counts whatever has been edited. An edit never starts a request.
//
// A grant applies one request's approvals to later requests, which are checked like any other.
// A budget is reserved at the proposal, so parallel requests cannot exceed it. A pause holds
// every write that has not passed its second check, and interrupts none that has.
//
// Every proposal, decision, refusal and effect is written to the store's log in the
// transaction that records it. So a refusal is a result to commit, and never an error.
//
// A function that takes a transaction touches only the store. So a door, which is a way in
// such as Slack or the API, can commit its own records in the same transaction.
//
// # How it works
//
// A policy version is a hash of an action's definition, including its database. After an edit,
// a job compares each open request's stored definition with the new one. A decision or a write
// that comes before that job does the same for its own request.
//
// Each approval or denial stores a [Snapshot] of the request's terms and earlier approvals.
// Together with the frozen card, that is what the decider was shown.
//
// A chat system can lose the event that an account was closed or left a group. So before the
// second check, [Config.Confirm] asks about the approvers again, unless they have only just
// approved. If there is no answer, the write waits, and fails after about 15 minutes.
//
// Accepting a suggestion and pressing Undo are decisions that make a new proposal.
// PrepareDecision reads its facts, and Decide submits it. A press that only opens a form is
// checked in the same way. It can be refused and audited, but it decides nothing.
//
// A replica can mark a SQL write as running only while the job is still its own, and by then
// it holds the ledger's row. A replica that takes the job over must wait for the same row, so
// the two cannot disagree.
//
// # What is left to the caller
//
// A door is trusted. The account in a [Decision] and the requesters in an [Origin] must come
// from its own authentication. A [Runner] is trusted to call [Effect.Check] before it writes,
// and to report only what it can prove. The agent is not trusted at all.
//
// Call [Service.Review] at start and after each change of policy. Without [Config.Confirm],
// an approval counts until the directory is told that its account is closed.
package approvals
