package approvals

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/store"
)

// stepsAtOnce is how many steps of one plan read their facts at a time.
const stepsAtOnce = 8

// PreparePlan is [Service.Prepare] for a plan, given as JSON:
//
//	{"items": [{"steps": [{"action": "refund", "arguments": {}}]}], "not_before": "2027-01-09T22:00:00Z"}
//
// offered are the actions that this agent may propose, and origin is as for [Service.PrepareFrom].
func (s *Service) PreparePlan(ctx context.Context, origin Origin, plan []byte, offered []*Action) (*Proposal, error) {
	return s.readAndPreparePlan(ctx, Case{Arguments: plan, Origin: origin}, mapSlice(offered, (*Action).Name))
}

func (s *Service) readAndPreparePlan(ctx context.Context, c Case, offered []string) (*Proposal, error) {
	text, err := readPlan(c.Arguments)
	if err != nil {
		return s.Reject(PlanAction, fmt.Sprintf("The plan cannot be read: %v.", err)), nil
	}
	return s.preparePlan(ctx, text, offered, c)
}

// preparePlan takes of whole its Origin, and what a dry run supposes.
func (s *Service) preparePlan(ctx context.Context, text planText, offered []string, whole Case) (*Proposal, error) {
	policy := s.cfg.Policy()
	cases, places := text.cases(whole)
	var actions []*Action
	for _, c := range cases {
		if a := policy.action(c.Action); a != nil && slices.Contains(offered, c.Action) {
			actions = append(actions, a)
		}
	}
	// The card shows all steps together, so each must accept the labels of all the others.
	labels, err := s.labelsAfter(ctx, whole, actions...)
	if err != nil {
		return nil, err
	}
	var reasons []string
	for i, c := range cases {
		if why := policy.unfitForPlan(c.Action, offered, len(cases), labels); why != "" {
			reasons = append(reasons, stepReason(i+1, c.Action, why))
		}
	}
	if len(reasons) > 0 {
		return s.Reject(PlanAction, refusedWhole(reasons)), nil
	}
	if refusal, err := s.checkConversation(ctx, whole, labels); err != nil || refusal != "" {
		return s.Reject(PlanAction, refusal), err
	}
	steps, refusal, err := s.prepareSteps(ctx, policy, cases, labels)
	if err != nil || refusal != "" {
		p := s.Reject(PlanAction, refusal)
		p.labels, p.readFacts = labels, true // even the size of the facts tells of them
		return p, err
	}
	p := &Proposal{policy: policy, steps: steps, supposed: whole.Read, labels: labels}
	p.record.Action, p.record.NotBefore = PlanAction, text.NotBefore
	for i := range text.Items {
		n := len(text.Items[i].Steps)
		p.addItem(steps[:n], places[:n], &text.Items[i])
		steps, places = steps[n:], places[n:]
	}
	if !slices.ContainsFunc(p.steps, (*Proposal).Malformed) {
		p.record.Arguments, p.record.Facts = jsonvalue.Canonical(text), []byte("{}")
	}
	return p, nil
}

func (t planText) cases(whole Case) (cases []Case, places []place) {
	for i, item := range t.Items {
		for j, step := range item.Steps {
			var c Case
			if len(cases) < len(whole.Steps) {
				c = whole.Steps[len(cases)]
			}
			c.Read = cmp.Or(c.Read, whole.Read)
			c.Action, c.Arguments = step.Action, []byte(step.Arguments)
			cases = append(cases, c)
			places = append(places, place{Step: Step{Item: i + 1, Number: len(cases)}, First: j == 0})
		}
	}
	places[0].Only = len(cases) == 1
	return cases, places
}

// unfitForPlan returns why an action cannot be one of so many steps, or "".
func (p *Policy) unfitForPlan(name string, offered []string, steps int, labels []string) string {
	switch a := p.action(name); {
	case a == nil || !slices.Contains(offered, name):
		return "There is no such action."
	case a.HandsOver():
		return "This action has no back end, so the server could not tell when it is done. Propose it by itself."
	case a.def.Alone && steps > 1:
		return mustBeAlone
	default:
		return a.refusesLabels(labels)
	}
}

const mustBeAlone = "This action cannot share a plan. Propose it by itself."

// prepareSteps drops all that it has read as soon as that is too much.
func (s *Service) prepareSteps(ctx context.Context, policy *Policy, cases []Case, labels []string) (steps []*Proposal, refusal string, err error) {
	reading, cancel := context.WithTimeout(ctx, factsTimeout)
	defer cancel()
	group, reading := errgroup.WithContext(reading)
	group.SetLimit(stepsAtOnce)
	var size, tooLargeAt atomic.Int64
	steps = make([]*Proposal, len(cases))
	for i, c := range cases {
		group.Go(func() error {
			step, err := s.prepareUnder(reading, policy, c, labels, "")
			if err != nil {
				return err
			}
			if size.Add(int64(len(step.record.Arguments)+len(step.record.Facts))) > maxPlan {
				tooLargeAt.CompareAndSwap(0, int64(i+1))
				return errNoRoom
			}
			steps[i] = step
			return nil
		})
	}
	switch err := group.Wait(); {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case tooLargeAt.Load() > 0:
		return nil, fmt.Sprintf("The plan is too large: by step %d its arguments and facts are over %d KiB. Split it.", tooLargeAt.Load(), maxPlan>>10), nil
	case err != nil && context.Cause(reading) == context.DeadlineExceeded: //nolint:errorlint // the cause is that very value
		return nil, "The facts of its steps could not be read in time. Try again later, or split the plan.", nil
	default:
		return steps, "", err
	}
}

// addItem gives an item's steps their places, and puts their checked arguments in its text.
func (p *Proposal) addItem(steps []*Proposal, places []place, text *itemText) {
	atomic := len(steps) > 1 && !slices.ContainsFunc(steps[1:], func(step *Proposal) bool { return !steps[0].action.canLead(step.action) })
	var locks []store.Lock
	var queues []string
	for i, step := range steps {
		r := &step.record
		r.Place, r.NotBefore, text.Steps[i].Arguments = &places[i], p.record.NotBefore, []byte(r.Arguments)
		if undoes := text.Steps[i].undoes; undoes != "" {
			r.Prompt = &Prompt{Choice: Undo, Request: undoes}
		}
		if r.Place.Atomic = atomic; atomic {
			places[0].Actions = union(places[0].Actions, []string{r.Action})
		}
		if r.Queue != "" {
			queues = union(queues, []string{r.Queue})
		}
		if r.writes() {
			p.record.Target = planTarget
		}
		locks = union(locks, r.ownLocks())
	}
	if atomic && len(queues) > 1 {
		p.refusal = fmt.Sprintf("Item %d is one transaction, so it cannot wait its turn under %d values of one_at_a_time. Give those steps items of their own.", places[0].Item, len(queues))
	} else if atomic && len(queues) == 1 {
		steps[0].record.Queue = queues[0] // its job runs them all
	}
	for _, step := range steps { // the end of one step can end or start any other of its item
		step.record.OtherLocks = locks
	}
	p.record.OtherLocks = union(p.record.OtherLocks, locks)
}

func stepReason(number int, action, reason string) string {
	return fmt.Sprintf("Step %d (%.64s): %s", number, action, reason)
}

func refusedWhole(reasons []string) string {
	return "The whole plan is refused, and none of it was done.\n" + strings.Join(reasons, "\n")
}
