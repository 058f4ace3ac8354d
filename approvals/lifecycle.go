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
	standby    phase = "standby"    // a step waits for the approvals of its item, or for the step before it
	scheduled  phase = "scheduled"  // for its not_before or its window
	queued     phase = "queued"     // for its turn to run
	held       phase = "held"       // by a pause, or by a no that cannot be decided yet
	redeemable phase = "redeemable" // for an outside agent to take its token
	running    phase = "running"    // the write may have begun
	underway   phase = "underway"   // a plan of which no step waits for people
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
	case r.isPlan():
		return underway
	case r.Waits != "":
		return r.Waits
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
	ready = []phase{standby, scheduled, queued, held, redeemable}
	// stoppable requests can be ended with proof that nothing was applied.
	stoppable = []phase{waiting, standby, scheduled, queued, held, redeemable}
	unsettled = []phase{waiting, standby, scheduled, queued, held, redeemable, running}
	openPlan  = []phase{waiting, underway}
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
	timeAhead        cause = "time_ahead"
	timeCame         cause = "time_came"
	windowChanged    cause = "window_changed"
	windowMissed     cause = "window_missed"
	joinsItem        cause = "joins_item"
	itemWaits        cause = "item_waits"
	turnCame         cause = "turn_came"
	itemStopped      cause = "item_stopped"
	rolledBack       cause = "rolled_back"
	personLeftOut    cause = "person_left_out"
	stepWaits        cause = "step_waits"
	noStepWaits      cause = "no_step_waits"
)

func stepsEnded(as State) cause { return cause("steps_" + as) }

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

	// It may have to wait for its time first.
	{[]phase{approved}, timeAhead, scheduled, ""},
	{[]phase{scheduled}, timeCame, approved, ""},
	{ready, windowChanged, approved, ""},
	{[]phase{scheduled}, timeRanOut, phase(Expired), "It was approved, but could not begin in time."},
	{[]phase{standby, scheduled, queued, held}, windowMissed, phase(Expired), "It was approved, but its window closed before it could begin."},

	// A step waits for the rest of its item.
	{[]phase{approved}, joinsItem, standby, ""},
	{[]phase{standby}, turnCame, approved, ""},
	{[]phase{scheduled, queued, held}, itemWaits, standby, ""},
	{[]phase{running}, rolledBack, standby, ""},
	{stoppable, personLeftOut, phase(LeftOut), ""},
	{stoppable, itemStopped, phase(Skipped), ""},
	{[]phase{standby}, timeRanOut, phase(Expired), "The rest of its item was not ready in time."},

	// Policy judges again: after an edit, and just before the write.
	{stoppable, ruleDenies, phase(Refused), ""},
	{stoppable, actionChanged, phase(Stale), ""},
	{ready, quorumLost, waiting, "It had been approved, but the approvals that still count are too few."},
	{[]phase{standby, queued, redeemable}, factsChanged, phase(Stale), "The facts changed after this was proposed."},
	{[]phase{standby, queued, redeemable}, approvalLost, phase(Stale), ""}, // its grant or its proposer's access ended, or another rule applies now

	// The write. A read has no need to mark its start, and ends straight from the queue.
	// The later steps of one transaction begin or fail from standby.
	{[]phase{redeemable}, agentRedeemed, phase(Redeemed), ""},
	{[]phase{standby, queued}, writeBegan, running, ""},
	{[]phase{running}, nothingWritten, queued, ""}, // the ledger has no row, or the call was not sent
	{[]phase{standby, queued, running, unknown}, targetApplied, phase(Applied), ""},
	{[]phase{standby, queued, running, unknown}, targetFailed, phase(Failed), ""},
	{[]phase{standby, queued, running}, targetHasOnceKey, phase(Refused), ""},
	{[]phase{running}, targetSilent, unknown, ""},
	{[]phase{queued}, keptCrashing, phase(Failed), crashed + " It was set aside in case it is the cause, and nothing was applied."},

	// A person records what the server could not find out.
	{[]phase{unknown}, personSawApplied, phase(Applied), ""},
	{[]phase{unknown}, personSawFailed, phase(Failed), ""},

	// A plan makes no move of its own. It follows its steps.
	{[]phase{proposed, waiting}, noStepWaits, underway, ""},
	{[]phase{underway}, stepWaits, waiting, ""},
	{openPlan, stepsEnded(Applied), phase(Applied), ""},
	{openPlan, stepsEnded(Partial), phase(Partial), ""},
	{openPlan, stepsEnded(Denied), phase(Denied), ""},
	{openPlan, stepsEnded(Cancelled), phase(Cancelled), ""},
	{openPlan, stepsEnded(Undeliverable), phase(Undeliverable), ""},
	{openPlan, stepsEnded(Expired), phase(Expired), ""},
	{openPlan, stepsEnded(Failed), phase(Failed), ""},
	{openPlan, stepsEnded(Refused), phase(Refused), ""},
	{openPlan, stepsEnded(Stale), phase(Stale), ""},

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
