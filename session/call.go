package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	maxCalls = 32 // in one turn

	// allowedWait is how long a turn waits for an action that needs no approval. A
	// slower one reports back in a turn of its own.
	allowedWait = 20 * time.Second
)

// Call proposes an action, with its arguments as JSON. It never waits for a person:
// a request that needs one comes back pending, and its outcome starts a new turn.
// The same write proposed twice in a turn is one request.
//
// The action [approvals.PlanAction] proposes a plan of the other actions.
func (t *Turn) Call(ctx context.Context, action, arguments string) (Result, error) {
	cfg := t.service.cfg
	proposal, err := t.prepare(ctx, action, arguments)
	if err != nil {
		return Result{}, err
	}
	var result Result
	var awaited bool
	err = cfg.Store.Update(ctx, proposal.Locks(t.place.Thread), func(tx *store.Tx) (err error) {
		th, _ := threads.Get(tx, t.place.Thread)
		result, err = t.submit(tx, &th, proposal, arguments)
		awaited = result.Request != "" && result.Request == th.Awaited
		return err
	})
	if err != nil || !awaited {
		return result, err
	}
	return t.await(ctx, result.Request)
}

// prepare reads no facts for an action that is not this agent's, as it is configured now.
func (t *Turn) prepare(ctx context.Context, action, arguments string) (*approvals.Proposal, error) {
	cfg := t.service.cfg
	settings := cfg.Settings()
	if t.input.Kind == Asked && !slices.ContainsFunc(cfg.Approvals.Actions(), func(a *approvals.Action) bool { return a.Name() == action && a.Reads() }) {
		return cfg.Approvals.Reject(action, onHold), nil
	}
	agent, served := settings.assignment(t.channel)
	lacks := func(action string) bool {
		return !served || !agent.has(action) || !settings.triggerHas(t.trigger, action)
	}
	origin := approvals.Origin{Thread: t.place.Thread, Channel: t.channel}
	defer t.job.MakeWay()() // a back end that hangs must not use up the agent's share
	if all := cfg.Approvals.Actions(); isPlan(action, all) {
		return cfg.Approvals.PreparePlan(ctx, origin, []byte(arguments), slices.DeleteFunc(all, func(a *approvals.Action) bool { return lacks(a.Name()) }))
	}
	if lacks(action) {
		return cfg.Approvals.Reject(action, fmt.Sprintf("There is no action %.64q.", action)), nil
	}
	if slices.ContainsFunc(cfg.Approvals.Actions(), func(a *approvals.Action) bool { return a.Name() == action && a.HandsOver() }) {
		return cfg.Approvals.Reject(action, "This action has no back end. Only an outside agent, which does the work itself, can propose it."), nil
	}
	return cfg.Approvals.PrepareFrom(ctx, origin, action, []byte(arguments))
}

// isPlan is false if an action of the admin's has the name, as one from before plans may.
func isPlan(name string, actions []*approvals.Action) bool {
	return name == approvals.PlanAction && !slices.ContainsFunc(actions, func(a *approvals.Action) bool { return a.Name() == name })
}

// submit commits the call and its request together, so that a turn which runs
// again sees exactly what it had done.
func (t *Turn) submit(tx *store.Tx, th *thread, proposal *approvals.Proposal, arguments string) (Result, error) {
	if t.haltedIn(th) {
		return Result{}, errHalted
	}
	fingerprint := proposal.Fingerprint()
	calls, earlier := recall(t.entries(tx), fingerprint)
	// An allowed write that lost a race applied nothing, and may be tried again.
	if earlier.Request != "" && earlier.State != approvals.Stale {
		return earlier, nil
	}
	if calls >= maxCalls {
		return Result{}, Fault(fmt.Sprintf("It tried more than %d actions in one turn.", maxCalls))
	}
	r := t.service.cfg.Approvals.Submit(tx, proposal, t.origin(tx, th))
	// A plan that was accepted has a bound of its own. Cut short, it could not be shown to a model again.
	if r.Steps == 0 || r.ID == "" {
		// The history keeps this many characters. The request keeps the arguments whole.
		arguments = fmt.Sprintf("%.65536s", arguments)
	}
	t.record(tx, th, entry{Kind: Called, Arguments: arguments, Fingerprint: fingerprint, Result: resultOf(r)})
	if r.State == approvals.Approved && !r.Scheduled {
		th.Awaited, th.AwaitedBy = r.ID, t.input.Turn
	}
	threads.Put(tx, *th)
	return resultOf(r), nil
}

// origin says in whose name the turn proposes. A decider's question lends their name to the
// reads that answer it, and to nothing else in the thread.
func (t *Turn) origin(tx *store.Tx, th *thread) approvals.Origin {
	settings := t.service.cfg.Settings() // standing as it is now, not as it was when the turn began
	o := approvals.Origin{Thread: th.ID, Session: th.Session, Channel: t.channel}
	if t.input.Kind != Asked {
		o.Requesters, o.Asker = t.requesters(tx, settings, th), t.asker(tx)
		o.Others, o.Barred = th.besides(o.Requesters), settings.barred(tx, th, o.Requesters, t.spoke)
		return o
	}
	o.Requesters, o.Audience = []identity.Person{{Name: t.input.Person}}, th.Requesters
	active := func(account identity.Account) bool { return settings.Directory.Identify(tx, account).Known() }
	if !slices.ContainsFunc(settings.Directory.Accounts(tx, t.input.Person), active) {
		o.Barred = "The person who asked is no longer in the directory."
	}
	return o
}

// recall counts a turn's calls and finds what it was last told of one write. An
// outcome that came later is not among them: that has a turn of its own.
func recall(turn []entry, fingerprint string) (calls int, told Result) {
	for _, e := range turn {
		if e.Kind == Called {
			calls++
		}
		if e.Result.Request != "" && (e.Result.Request == told.Request || fingerprint != "" && e.Fingerprint == fingerprint) {
			told = e.Result
		}
	}
	return calls, told
}

func (t *Turn) await(ctx context.Context, request string) (Result, error) {
	defer t.job.MakeWay()()
	waiting, cancel := context.WithTimeout(ctx, allowedWait)
	defer cancel()
	r, err := t.service.cfg.Approvals.Await(waiting, request, func(r approvals.Request) bool { return r.State.Settled() })
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = t.update(ctx, func(tx *store.Tx, th *thread) {
			th.Awaited = ""
			r, _ = approvals.Get(tx, request)
		})
	}
	return resultOf(r), err
}
