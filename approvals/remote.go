package approvals

import (
	"context"
	"errors"
	"fmt"
)

// repeats is how often an idempotent call that had no clear answer is made again:
// for about a quarter of a minute, with the store's back-off.
const repeats = 6

func unanswered(detail string) *outcome {
	return &outcome{State: Unknown, Reason: "A call was begun and gave no clear answer. " + detail}
}

func notRepeated(why string) *outcome { return unanswered("It was not repeated. " + why) }

func (a *attempt) mayRepeat() bool {
	r, window := a.request, a.action.def.Runner.(Remote).Window()
	return window > 0 && a.service.cfg.Store.Now().Sub(r.Started) < window && r.Repeats < repeats
}

// call makes one call to a target with no ledger. There the stored phase is the only
// evidence: queued proves that no call was made, and running that one may have been.
func (a *attempt) call(ctx context.Context, effect Effect) (*outcome, error) {
	if a.repeat && !a.mayRepeat() {
		return unanswered("It is not safe to repeat."), nil
	}
	o, err := a.action.run(ctx, effect)
	switch {
	case err == nil && a.repeat && o.State != Applied && o.State != Unknown:
		// This says nothing of the first call, whose own effect may be what stopped it.
		if o.State != Failed || a.action.def.Returns.To == "" {
			return repeatStopped(o.Reason, nil), nil
		}
		private := privateError{o} // it may quote what the first call made
		o = repeatStopped(fmt.Sprintf("The cause: %s.", private), nil)
		o.Parcel = parcelOf(private)
		return o, nil
	case err == nil, !a.request.in(running), ctx.Err() != nil, isNoFailure(err):
		return o, err
	case !a.repeat && errors.Is(err, ErrNotSent):
		return nil, errors.Join(err, a.requeue(ctx))
	}
	if err = a.action.privately(err); a.mayRepeat() {
		return nil, err
	}
	o = unanswered(fmt.Sprintf("The cause: %.300s.", err))
	o.Parcel = parcelOf(err)
	return o, nil
}

func repeatStopped(why string, changes []Change) *outcome {
	o := unanswered("A second one did not go through. " + why)
	o.Changes = changes
	return o
}
