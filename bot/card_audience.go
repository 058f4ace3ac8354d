package bot

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
)

const privacyLife = time.Minute

// An audience is who can see a request's thread. The zero audience gives nothing away.
type audience struct {
	public bool
	// outside are the deciders who cannot see it, if those who can may be too few.
	outside []identity.Person
	// hiddenFromDeciders is set if it is known that no decider can.
	hiddenFromDeciders bool
}

// readAudience asks Slack, or takes what it said of the channel no longer than life ago.
func (o *Outbox) readAudience(ctx context.Context, s cardState, life time.Duration) (audience, error) {
	r, channel := s.request, s.card.Copies[0].At.Channel
	p, err := o.privacy.get(channel, life, func() (privacy, error) { return o.w.privacyOf(ctx, channel) })
	if err != nil || p != private || !s.card.Unplaced {
		return audience{public: p == public}, err
	}
	inside, err := o.w.members(ctx, channel)
	if err != nil && !permanent(err) {
		return audience{}, err
	}
	outside := slices.DeleteFunc(slices.Clone(r.Deciders), identity.Person{Accounts: inside}.Is)
	// With several needs a count proves nothing: all who are inside may meet the same one.
	if len(outside) == 0 || len(r.Needs) == 1 && len(r.Deciders)-len(outside) >= r.Needs[0].Count {
		return audience{}, nil
	}
	// Someone whose account is yet to be found may be inside for all we know.
	outside = slices.DeleteFunc(outside, func(p identity.Person) bool { return len(p.Accounts) == 0 })
	return audience{outside: outside, hiddenFromDeciders: (err == nil || isDirect(channel)) && len(outside) == len(r.Deciders)}, nil
}
