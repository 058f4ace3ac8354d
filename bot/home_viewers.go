package bot

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// Slack says when a Home tab is opened but not when it is left, so the last few people
// to open theirs are taken to be looking for a while.
const (
	maxViewers = 50
	viewerLife = 15 * time.Minute
	noteLife   = time.Minute

	homeTopic = "bot/home"
)

// A viewer has opened their Home tab. Only homeTabs.run touches one once it is listed.
type viewer struct {
	account identity.Account
	opened  time.Time
	note    string // the answer to their last press
	shown   []byte // the view that Slack has
}

// viewers are this process's, newest first. Losing them costs a refresh, and nothing else.
type viewers struct {
	mu   sync.Mutex
	list []*viewer
	wake context.CancelFunc
	some atomic.Bool
}

// open has account's Home tab drawn ahead of any other.
func (v *viewers) open(account identity.Account, note string, now time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	others := slices.DeleteFunc(v.list, func(other *viewer) bool { return other.account == account })
	v.list = slices.Insert(others[:min(len(others), maxViewers-1)], 0, &viewer{account: account, opened: now, note: note})
	v.some.Store(true)
	if v.wake != nil {
		v.wake()
	}
}

// current returns those who may still be looking. The next to open theirs calls wake.
func (v *viewers) current(now time.Time, wake context.CancelFunc) []*viewer {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.list = slices.DeleteFunc(v.list, func(old *viewer) bool { return now.Sub(old.opened) > viewerLife })
	v.wake = wake
	v.some.Store(len(v.list) > 0)
	return slices.Clone(v.list)
}

// changed has the tabs looked at once tx commits. With nobody looking, it is one atomic read.
func (v *viewers) changed(tx *store.Tx) {
	if v.some.Load() {
		tx.Signal(homeTopic)
	}
}
