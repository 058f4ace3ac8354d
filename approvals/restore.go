package approvals

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/keys"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// A Restoration reports what [Restore] did.
type Restoration struct {
	// Applied, Stale and Unknown are the IDs of the requests that were open, by outcome. A plan
	// is there as its steps.
	Applied, Stale, Unknown []string
	// Recovered counts the requests that the backup lacks and a ledger shows as applied.
	Recovered   int
	GrantsEnded int
	// Blind are the actions whose budgets or once_per values may have been spent unseen.
	// Each has a pause of its own.
	Blind []string
	// Unread says why, for each ledger that could not be read.
	Unread []error
}

// A restorer works on a store that nothing else uses, with a service that runs no jobs.
type restorer struct {
	*Service
	policy *Policy
	report Restoration
	// readable holds the targets whose ledgers could be read, and applied the requests in them.
	readable, applied map[string]bool
	// uncharged are the actions with a row that could not be charged to their budgets.
	uncharged []string
}

// Restore makes a copy of the backup made at taken safe to serve. Anything may have
// happened since, so nothing that was open stays open, and all actions are paused. Of
// policy it needs only Actions and Ledgers. People are told when a server next starts.
func Restore(ctx context.Context, s *store.Store, policy *Policy, taken time.Time) (Restoration, error) {
	re := &restorer{Service: &Service{cfg: Config{Store: s, Policy: func() *Policy { return policy }, Changed: announceLater}}, policy: policy}
	var open, granted []record
	var signs bool
	err := s.View(ctx, func(tx *store.Tx) error {
		for _, o := range openRequests.Scan(tx, store.Range{}) {
			r, _ := requests.Get(tx, o.Request)
			open = append(open, r.withSteps(tx))
		}
		granted = listed(tx, allGrants, "", 0)
		signs = keys.Exist(tx)
		return nil
	})
	if err != nil {
		return Restoration{}, err
	}
	if err := re.readLedgers(ctx, open, taken); err != nil {
		return Restoration{}, err
	}
	for _, r := range granted {
		re.report.GrantsEnded++
		err := re.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) { re.endGrant(tx, r, grantRestored, Vote{}) })
		if err != nil {
			return Restoration{}, err
		}
	}
	for _, r := range open {
		if err := re.settleOpen(ctx, r); err != nil {
			return Restoration{}, err
		}
	}
	if err := re.endOffers(ctx); err != nil {
		return Restoration{}, err
	}
	if signs { // the backup's keys may have been revoked since
		if _, err := RotateKeys(ctx, s, true); err != nil {
			return Restoration{}, err
		}
	}
	err = re.pause(ctx, taken)
	return re.report, err
}

func (re *restorer) settleOpen(ctx context.Context, r record) error {
	causes := map[string]cause{}
	for _, r := range filter(r.parts(), inPhase(unsettled...)) {
		causes[r.ID] = re.findOutcome(*r)
	}
	return re.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) {
		re.eachStep(tx, r, func(r *record) {
			if why := causes[r.ID]; r.ResultDelivery.To != "" && (why == restoredApplied || why == restoredUnknown) {
				r.ResultDelivery.Note = "The server was restored from a backup. It may have been sent before that."
			}
			re.move(tx, r, causes[r.ID], "")
		})
	})
}

// findOutcome also adds r to the report.
func (re *restorer) findOutcome(r record) cause {
	why, list := restoredUnknown, &re.report.Unknown
	if re.applied[r.ID] { // in any ledger: a recovery may have put the database elsewhere
		why, list = restoredApplied, &re.report.Applied
	} else if !r.writes() || re.readable[r.Target] && !r.Remote {
		why, list = restoredStale, &re.report.Stale
	}
	if why != restoredUnknown || !r.followsInTransaction() { // the first step's card is for all of them
		*list = append(*list, r.ID)
	}
	return why
}

// limitsUnknown reports whether a's limits may have been spent unseen. A ledger refuses a used
// once_per value by itself, whether or not it could be read now.
func (re *restorer) limitsUnknown(a *Action) bool {
	_, remote := a.def.Runner.(Remote)
	readable := re.readable[a.def.Runner.Target()]
	return (remote || a.HandsOver()) && a.def.OncePer != "" || len(a.def.Budgets) > 0 && !readable || slices.Contains(re.uncharged, a.Name())
}

func (re *restorer) pause(ctx context.Context, taken time.Time) error {
	why := fmt.Sprintf("The server was restored from a backup of %s.", taken.UTC().Format("2006-01-02 15:04 MST"))
	wanted := []Pause{{Reason: why}}
	for _, a := range re.policy.Actions {
		if re.limitsUnknown(a) {
			re.report.Blind = append(re.report.Blind, a.Name())
			wanted = append(wanted, Pause{Action: a.Name(), Reason: why + " Its budgets and once_per do not count what it did after that."})
		}
	}
	return re.cfg.Store.Update(ctx, []store.Lock{PauseLock}, func(tx *store.Tx) error {
		pauses := Pauses(tx)
		for _, p := range wanted {
			p.Since = tx.Now()
			if !slices.ContainsFunc(pauses, func(earlier Pause) bool { return earlier.Action == p.Action }) {
				pauses = append(pauses, p)
			}
			audit(tx, auditEntry{Event: event.Paused, Action: p.Action, Reason: p.Reason})
		}
		pauseLists.Put(tx, pauseList{Pauses: pauses})
		return nil
	})
}
