package session

import (
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/countersign-dev/countersign/store"
)

// LastUsed returns, by address, when the newest threads were last used, up to limit of them.
// It adds the older threads of a tenth as many of the newest sessions, which cost more to read.
func LastUsed(tx *store.Tx, limit int) map[string]time.Time {
	known := map[string]thread{}
	used := map[string]time.Time{}
	use := func(t thread, at time.Time) {
		if t.Address != "" && at.After(used[t.Address]) {
			used[t.Address] = at
		}
	}
	for _, t := range threads.Scan(tx, store.Range{Reverse: true, Limit: limit}) {
		known[t.ID] = thread{Address: t.Address}
		use(t, t.Active)
		if id, err := ulid.Parse(t.ID); err == nil { // a thread of controls alone was never active
			use(t, id.Timestamp())
		}
	}
	for _, r := range sessions.Scan(tx, store.Range{Reverse: true, Limit: limit/10 + 1}) {
		t, found := known[r.Thread]
		if !found {
			t, _ = threads.Get(tx, r.Thread)
		}
		use(t, t.Active)
		use(t, r.Started)
	}
	return used
}
