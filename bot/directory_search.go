package bot

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// Someone who joins Slack is found by the event, or when they first speak. The background
// goes through the unmatched addresses too, in case neither happens.
const (
	searchRoundEvery = time.Hour
	// searchesPerMinute leaves most of Slack's 50 to addresses that are newly listed.
	searchesPerMinute = 10
)

var (
	peopleJobs = store.Queue[struct{}]("bot.people")

	errNoEmailScope = errors.New("nobody can be found by e-mail until the app has the scope users:read.email")
)

// An emailSearch finds the accounts of those who are listed only by e-mail address.
type emailSearch struct {
	w         *Workspace
	store     *store.Store
	directory func() *identity.Directory

	job sync.Mutex
	// unmatched has the listed addresses for which Slack had no full member.
	unmatched map[string]bool

	background         sync.Mutex
	round              []string // the addresses that this round has yet to try
	roundAt, lastBatch time.Time
}

func (es *emailSearch) directoryChanged(ctx context.Context) error {
	return peopleJobs.Submit(ctx, es.store, store.Lane{Lock: "bot/people", Name: "lookups"}, struct{}{})
}

// findNew looks up the addresses that it has not tried. After a failure it goes on where it stopped.
func (es *emailSearch) findNew(ctx context.Context, _ *store.Job, _ struct{}) error {
	es.job.Lock()
	defer es.job.Unlock()
	emails, err := view(ctx, es.store, es.directory().Unpinned)
	if err != nil {
		return err
	}
	stillListed := map[string]bool{}
	for _, email := range emails {
		stillListed[email] = es.unmatched[email]
	}
	es.unmatched = stillListed
	for _, email := range emails {
		if es.unmatched[email] {
			continue
		}
		found, err := es.find(ctx, email)
		if errors.Is(err, errNoEmailScope) {
			es.w.log.Error(err.Error())
			return nil
		} else if err != nil {
			return err
		}
		es.unmatched[email] = !found
	}
	return nil
}

// find reports whether a full member has the address.
func (es *emailSearch) find(ctx context.Context, email string) (found bool, err error) {
	u, err := es.w.userByEmail(ctx, email)
	switch {
	case hasCode(err, "missing_scope"):
		return false, errNoEmailScope
	case permanent(err):
		return false, nil // `doctor` lists these
	case err != nil:
		return false, err
	}
	profile := es.w.profileOf(u)
	return profile.Member && !profile.Deactivated, es.directory().Learn(ctx, es.store, profile)
}

// retryInBackground starts on the next few unmatched addresses, if they are due.
func (es *emailSearch) retryInBackground(ctx context.Context) {
	if !es.background.TryLock() {
		return
	}
	now := es.store.Now()
	if now.Sub(es.lastBatch) < time.Minute || len(es.round) == 0 && now.Sub(es.roundAt) < searchRoundEvery {
		es.background.Unlock()
		return
	}
	es.lastBatch = now
	go func() {
		defer es.background.Unlock()
		if err := es.retryBatch(ctx, now); err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrOutdated) {
			es.w.log.Warn("cannot look for the people who are listed by e-mail", "error", err)
		}
	}()
}

// retryBatch leaves an address that fails to the next round, so that it cannot hold up the rest.
func (es *emailSearch) retryBatch(ctx context.Context, now time.Time) (err error) {
	if len(es.round) == 0 {
		es.roundAt = now
		es.round, err = view(ctx, es.store, es.directory().Unpinned)
	}
	for i := 0; i < searchesPerMinute && len(es.round) > 0 && err == nil; i++ {
		_, err = es.find(ctx, es.round[0])
		es.round = es.round[1:]
	}
	if errors.Is(err, errNoEmailScope) {
		es.round = nil
	}
	return err
}
