package approvals

import (
	"github.com/countersign-dev/countersign/store"
)

var tallies = store.Table[tally]("approvals.tallies")

// A tally counts the requests of a thread's newest session.
type tally struct {
	Thread  string `json:"thread"`
	Session string `json:"session"`
	Count   int    `json:"count"`
}

func (t tally) Key() string      { return t.Thread }
func (t tally) Lock() store.Lock { return ThreadLock(t.Thread) }

// tallied leaves out allowed reads, which nobody is shown.
func (r record) tallied() bool { return r.Target != "" || len(r.Needs) > 0 }

func (r record) tally(tx *store.Tx) tally {
	if t, _ := tallies.Get(tx, r.Thread); t.Session == r.Session && t.Thread != "" {
		return t
	}
	return tally{Thread: r.Thread, Session: r.Session}
}
