package approvals

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// clockSlack allows for a replica whose clock was behind that of the one that made a backup.
const clockSlack = time.Hour

// A History is a [Ledger] that can list what it holds. A restore needs that.
type History interface {
	// From returns the applied requests whose IDs sort no earlier than first.
	From(ctx context.Context, first string) ([]LedgerRow, error)
}

// A LedgerRow is a target's record of one applied request.
type LedgerRow struct {
	Request, Action, PolicyVersion string
	Arguments, Facts               json.RawMessage
	Requesters, Approvers          []string
	Applied                        time.Time
}

// readLedgers learns what was applied after the backup.
func (re *restorer) readLedgers(ctx context.Context, open []record, taken time.Time) error {
	recent := store.FirstID(taken.Add(-clockSlack))
	first, targets := recent, map[string]bool{}
	for _, r := range open {
		for _, r := range r.parts() {
			first, targets[r.Target] = min(first, r.ID), true
		}
	}
	for _, a := range re.policy.Actions {
		targets[a.def.Runner.Target()] = true
	}
	re.readable, re.applied = map[string]bool{}, map[string]bool{}
	for _, target := range slices.Sorted(maps.Keys(targets)) {
		history, ok := re.policy.Ledgers[target].(History)
		if !ok {
			continue
		}
		rows, err := history.From(ctx, first)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			re.report.Unread = append(re.report.Unread, fmt.Errorf("%s: %w", target, err))
			continue
		}
		re.readable[target] = true
		for _, row := range rows {
			re.applied[row.Request] = true
			if err := re.recoverRow(ctx, row, recent); err != nil {
				return err
			}
		}
	}
	return nil
}

// recoverRow puts a write that the backup knows nothing of into the log and the budgets.
// Of one that it has as open, the log gains the approvers. A request from before recent
// that it lacks is no news: retention deleted it.
func (re *restorer) recoverRow(ctx context.Context, row LedgerRow, recent string) error {
	return re.cfg.Store.Update(ctx, []store.Lock{charge{Action: row.Action}.Lock()}, func(tx *store.Tx) error {
		r, known := requests.Get(tx, row.Request)
		if known && r.State == Applied || !known && row.Request < recent {
			return nil
		}
		audit(tx, auditEntry{
			Event: event.Recovered, Request: row.Request, Action: row.Action, PolicyVersion: row.PolicyVersion,
			Requesters: row.Requesters, Approvers: row.Approvers, Arguments: row.Arguments, Facts: row.Facts, AppliedAt: row.Applied,
		})
		if known { // its charges are in the backup
			return nil
		}
		re.report.Recovered++
		if a := re.policy.action(row.Action); a != nil && len(a.def.Budgets) > 0 && !a.chargeFor(tx, row) {
			re.uncharged = append(re.uncharged, row.Action)
		}
		return nil
	})
}

// chargeFor reports false if a's budgets cannot be worked out for row, as may be if a has
// changed since.
func (a *Action) chargeFor(tx *store.Tx, row LedgerRow) bool {
	r := record{frozen: frozen{ID: row.Request, Arguments: row.Arguments, Facts: row.Facts}}
	for _, name := range row.Requesters {
		r.Requesters = append(r.Requesters, identity.Person{Name: name})
	}
	in, err := r.inputs()
	if err != nil {
		return false
	}
	if r.Charges, err = a.charges(in); err != nil {
		return false
	}
	r.computeBudgets(tx, a, nil, nil)
	r.putCharges(tx, row.Applied)
	return true
}
