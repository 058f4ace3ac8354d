package approvals

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// A Case is a proposal that is only supposed.
type Case struct {
	Action    string
	Arguments json.RawMessage
	// Facts are as rules see them, after any select. One that is not here is read.
	Facts  map[string]json.RawMessage
	Origin Origin
	// Spent is added to the budgets, by name.
	Spent map[string]int64
	// Steps is for a plan, whose Action is [PlanAction] and whose Arguments are its JSON. It has
	// the Facts and the Spent of each step, in order. Their names are checked if it has the Action too.
	Steps []Case
	// Read is what the agent is supposed to have read. A step may have origins of its own.
	Read *Supposed
}

// Supposed is what rules read as origin and thread. In a dry run the conversation is taken to be
// fit for any label.
type Supposed struct {
	// Origins are by argument: typed, trusted, untrusted or agent. One that is left out is agent.
	Origins map[string]string
	// Untrusted is implied by an untrusted origin.
	Untrusted bool
	Labels    []string
}

func (s *Supposed) untrusted() bool {
	return s.Untrusted || slices.Contains(slices.Collect(maps.Values(s.Origins)), string(provenance.Untrusted))
}

// check refuses an origin that is none, or is for no argument of these actions.
func (s *Supposed) check(actions []*Action) error {
	if s == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.Origins)) {
		if origin := provenance.Origin(s.Origins[name]); !slices.Contains(provenance.Origins, origin) {
			return fmt.Errorf("the origin of %.60s cannot be %.60q; it is one of %q", name, origin, provenance.Origins)
		}
		if len(actions) > 0 && !slices.ContainsFunc(actions, func(a *Action) bool { _, has := a.compiled.Parameter(name); return has }) {
			return fmt.Errorf("there is no argument %.60q to have an origin", name)
		}
	}
	return nil
}

func (s *Supposed) finding(name string, value any) provenance.Finding {
	found := provenance.Finding{Origin: provenance.Origin(s.Origins[name])}
	if _, isText := value.(string); isText && found.Origin == provenance.Untrusted {
		found.Source = "something that the agent read"
	}
	return found
}

// A Verdict is how a proposal fares.
type Verdict string

// The verdicts. All but the first two refuse it.
const (
	VerdictAllow   Verdict = "allow"
	VerdictApprove Verdict = "approve"
	VerdictDeny    Verdict = "deny"    // by a rule, or for want of one
	VerdictInvalid Verdict = "invalid" // it never came to the rules, as when the arguments do not fit
	VerdictError   Verdict = "error"   // an expression or the card failed
	VerdictBlocked Verdict = "blocked" // policy accepts it, but too few could approve, or a limit is reached
)

func (v Verdict) accepts() bool { return v == VerdictAllow || v == VerdictApprove }

// Rehearse takes a case the way of a real proposal, and returns the request that it
// would be, without an ID. It stores and runs nothing.
func (s *Service) Rehearse(ctx context.Context, c Case) (request Request, verdict Verdict, err error) {
	policy := s.cfg.Policy()
	if err := policy.checkSupposed(c); err != nil {
		return request, "", err
	}
	c.Read = cmp.Or(c.Read, &Supposed{})
	var p *Proposal
	if c.Action == PlanAction && policy.action(c.Action) == nil {
		p, err = s.readAndPreparePlan(ctx, c, mapSlice(policy.Actions, (*Action).Name))
	} else {
		p, err = s.prepareOne(ctx, policy, c)
	}
	if err != nil {
		return request, "", err
	}
	err = s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		var r record
		r, verdict = p.assess(tx, c.Origin)
		request = r.rehearsed(verdict, tx.Now())
		return nil
	})
	return request, verdict, err
}

// checkSupposed refuses a fact, a budget or an argument that the action of c, or of a step, does not have.
func (p *Policy) checkSupposed(c Case) error {
	for i, step := range c.Steps {
		if err := p.checkSupposed(step); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	actions := mapSlice(append([]Case{c}, c.Steps...), func(c Case) *Action { return p.action(c.Action) })
	a := actions[0]
	if err := c.Read.check(filter(actions, func(a *Action) bool { return a != nil })); err != nil || a == nil {
		return err
	}
	for root, names := range map[string][]string{"facts": slices.Sorted(maps.Keys(c.Facts)), "budgets": slices.Sorted(maps.Keys(c.Spent))} {
		for _, name := range names {
			if err := a.compiled.CheckName(root, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// rehearsed shows r in the state that it would start in, with the time at which it would run
// if it were approved now.
func (r record) rehearsed(verdict Verdict, now time.Time) Request {
	if verdict.accepts() {
		r.scheduleAlone(now)
		for _, item := range r.items() {
			schedule(item, now)
		}
		for i, step := range r.steps {
			if i == 0 || step.RunAt.Before(r.RunAt) {
				r.RunAt = step.RunAt
			}
		}
	}
	request := r.view()
	state := cmp.Or(map[Verdict]State{VerdictAllow: Approved, VerdictApprove: Pending}[verdict], Refused)
	finish := func(v *Request, verdict Verdict) {
		if v.State, v.Verdict = state, verdict; !v.RunsAt.After(now) {
			v.RunsAt = time.Time{}
		}
	}
	finish(&request, verdict)
	for i, item := range r.items() {
		for j, step := range item {
			finish(&request.Items[i][j], step.assessed.Verdict)
		}
	}
	return request
}
