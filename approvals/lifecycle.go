package approvals

import "slices"

// This file says what can happen to a request next. choices.go says who may cause it.

// A phase is where a request stands. It is derived from the stored record, and a request
// is in exactly one. A settled request's phase is its [State].
type phase string

const (
	proposed   phase = "proposed"   // not stored yet
	waiting    phase = "waiting"    // for people to decide
	approved   phase = "approved"   // it goes on in the same transaction, so this is never stored
	queued     phase = "queued"     // for its turn to run
	held       phase = "held"       // by a pause, or by a no that cannot be decided yet
	redeemable phase = "redeemable" // for an outside agent to take its token
	running    phase = "running"    // the write may have begun
	unknown          = phase(Unknown)
)

func (r record) phase() phase {
	switch {
	case r.State == "":
		return proposed
	case r.State == Pending:
		return waiting
	case r.State != Approved:
		return phase(r.State)
	case r.Held:
		return held
	case r.RedeemWithin > 0:
		return redeemable
	case r.mayRunUnmarked():
		return running
	}
	return queued
}

func (r record) in(phases ...phase) bool { return slices.Contains(phases, r.phase()) }

var (
	// ready requests are approved, and certainly have not begun.
	ready = []phase{queued, held, redeemable}
	// stoppable requests can be ended with proof that nothing was applied.
	stoppable = []phase{waiting, queued, held, redeemable}
	unsettled = []phase{waiting, queued, held, redeemable, running}
)

// A cause is why a request moves. The last one is stored with it, so the values never change.
type cause string

const (
	ruleAsks         cause = "rule_asks"
	ruleAllows       cause = "rule_allows"
	quorumMet        cause = "quorum_met"
	hasBackEnd       cause = "has_back_end"
	hasNoBackEnd     cause = "has_no_back_end"
	actionPaused     cause = "action_paused"
	noIsKept         cause = "no_is_kept"
	holdEnded        cause = "hold_ended"
	quorumLost       cause = "quorum_lost"
	writeBegan       cause = "write_began"
	nothingWritten   cause = "nothing_written"
	personDenied     cause = "person_denied"
	personCancelled  cause = "person_cancelled"
	agentWithdrew    cause = "agent_withdrew"
	timeRanOut       cause = "time_ran_out"
	cardNotShown     cause = "card_not_shown"
	ruleDenies       cause = "rule_denies"
	actionChanged    cause = "action_changed"
	factsChanged     cause = "facts_changed"
	approvalLost     cause = "approval_lost"
	agentRedeemed    cause = "agent_redeemed"
	targetApplied    cause = "target_applied"
	targetFailed     cause = "target_failed"
	targetHasOnceKey cause = "target_has_once_key"
	targetSilent     cause = "target_silent"
	keptCrashing     cause = "kept_crashing"
	personSawApplied cause = "person_saw_applied"
	personSawFailed  cause = "person_saw_failed"
	restoredApplied  cause = "restored_applied"
	restoredStale    cause = "restored_stale"
	restoredUnknown  cause = "restored_unknown"
)

// A move is one way from a phase to the next.
type move struct {
	from  []phase
	cause cause
	to    phase
	// reason is what people and the agent are told, unless the cause brings its own words.
	reason string
}

// moves lists every move. [Service.move] makes no other, and nothing else sets a state.
var moves = []move{
	// Policy judges a proposal. One that it refuses is audited and never stored.
	{[]phase{proposed}, ruleAsks, waiting, ""},
	{[]phase{proposed}, ruleAllows, approved, ""}, // or a grant covers it

	// People decide, or do not.
	{[]phase{waiting}, quorumMet, approved, ""},
	{stoppable, personDenied, phase(Denied), ""},
	{stoppable, personCancelled, phase(Cancelled), ""},
	{stoppable, agentWithdrew, phase(Cancelled), "The outside agent that proposed it withdrew it."},
	{[]phase{waiting}, cardNotShown, phase(Undeliverable), ""},
	{[]phase{waiting}, timeRanOut, phase(Expired), "It was not decided in time."},

	// An approved request waits for its turn.
	{[]phase{approved}, hasBackEnd, queued, ""},
	{[]phase{approved}, hasNoBackEnd, redeemable, ""},
	{[]phase{queued}, actionPaused, held, "An admin has paused this action. It is checked again and runs when they resume it."},
	{[]phase{queued}, noIsKept, held, "Someone said no to this. It waits until the server knows whether they may."},
	{[]phase{held}, holdEnded, queued, ""},
	{[]phase{queued}, timeRanOut, phase(Expired), "It was approved, but could not begin in time."},
	{[]phase{held}, timeRanOut, phase(Expired), "It stayed on hold for too long."},
	{[]phase{redeemable}, timeRanOut, phase(Expired), "It was approved, but the outside agent did not redeem the approval in time."},

	// Policy judges again: after an edit, and just before the write.
	{stoppable, ruleDenies, phase(Refused), ""},
	{stoppable, actionChanged, phase(Stale), ""},
	{ready, quorumLost, waiting, "It had been approved, but the approvals that still count are too few."},
	{[]phase{queued, redeemable}, factsChanged, phase(Stale), "The facts changed after this was proposed."},
	{[]phase{queued, redeemable}, approvalLost, phase(Stale), ""}, // its grant ended, or another rule applies now

	// The write. A read has no need to mark its start, and ends straight from the queue.
	{[]phase{redeemable}, agentRedeemed, phase(Redeemed), ""},
	{[]phase{queued}, writeBegan, running, ""},
	{[]phase{running}, nothingWritten, queued, ""}, // the ledger has no row, or the call was not sent
	{[]phase{queued, running, unknown}, targetApplied, phase(Applied), ""},
	{[]phase{queued, running, unknown}, targetFailed, phase(Failed), ""},
	{[]phase{queued, running}, targetHasOnceKey, phase(Refused), ""},
	{[]phase{running}, targetSilent, unknown, ""},
	{[]phase{queued}, keptCrashing, phase(Failed), crashed + " It was set aside in case it is the cause, and nothing was applied."},

	// A person records what the server could not find out.
	{[]phase{unknown}, personSawApplied, phase(Applied), ""},
	{[]phase{unknown}, personSawFailed, phase(Failed), ""},

	// A restore settles all that was open in the backup.
	{unsettled, restoredApplied, phase(Applied), wasOpen + "The target's own records show that it was applied."},
	{unsettled, restoredStale, phase(Stale), wasOpen + "Nothing was applied, but it may have been denied since, so it has to be asked for anew."},
	{unsettled, restoredUnknown, unknown, wasOpen + "It may have been approved and carried out since. Someone has to check, and record what happened."},
}

const (
	wasOpen = "The server was restored from a backup in which this was still open. "
	crashed = "The server crashed several times while it was running this."
)

func findMove(from phase, why cause) (move, bool) {
	i := slices.IndexFunc(moves, func(m move) bool { return m.cause == why && slices.Contains(m.from, from) })
	if i < 0 {
		return move{}, false
	}
	return moves[i], true
}
