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

func (o *Outbox) privacyOf(ctx context.Context, channel string, life time.Duration) (privacy, error) {
	return o.privacy.get(channel, life, func() (privacy, error) { return o.w.privacyOf(ctx, channel) })
}

// readAudience asks Slack, or takes what it said of the channel no longer than life ago.
func (o *Outbox) readAudience(ctx context.Context, s cardState, life time.Duration) (audience, error) {
	r, channel := s.request, s.card.Copies[0].At.Channel
	p, err := o.privacyOf(ctx, channel, life)
	if err != nil || p != private || !s.card.Unplaced {
		return audience{public: p == public}, err
	}
	inside, err := o.readMembers(ctx, channel, r.Deciders, ordinary)
	if err != nil && !permanent(err) {
		return audience{}, err
	}
	outside := slices.DeleteFunc(slices.Clone(r.Deciders), identity.Person{Accounts: inside}.Is)
	if areEnough(r, len(r.Deciders)-len(outside)) {
		return audience{}, nil
	}
	// Someone whose account is yet to be found may be inside for all we know.
	outside = slices.DeleteFunc(outside, func(p identity.Person) bool { return len(p.Accounts) == 0 })
	return audience{outside: outside, hiddenFromDeciders: (err == nil || isDirect(channel)) && len(outside) == len(r.Deciders)}, nil
}
