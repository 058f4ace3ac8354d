package approvals

import (
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/store"
)

var snapshots = store.Table[snapshot]("approvals.snapshots")

// A snapshot is the part of a waiting request that can change, as it stood when someone
// decided it. The rest is frozen, so together they are what that person was shown.
type snapshot struct {
	Request  string    `json:"request"`
	Thread   string    `json:"thread"`
	Choice   Choice    `json:"choice"`
	Person   string    `json:"person"`
	Time     time.Time `json:"time"`
	Terms    terms     `json:"terms"`
	Progress progress  `json:"progress"`
	// Steps are those of a plan.
	Steps []stepSnapshot `json:"steps,omitempty"`
}

type stepSnapshot struct {
	Terms    terms    `json:"terms"`
	Progress progress `json:"progress"`
}

func (s snapshot) Key() string      { return fmt.Sprintf("%s/%010d", s.Request, s.Progress.Revision) }
func (s snapshot) Lock() store.Lock { return ThreadLock(s.Thread) }

// takeSnapshot is called before a decision that counts changes r.
func (r record) takeSnapshot(tx *store.Tx, choice Choice, person string) {
	if r.in(waiting) && (choice.Approves() || choice == Deny || choice == Suggest || choice == LeaveOut) {
		r.Listed, r.RemindAt = nil, nil // no card shows these
		steps := mapSlice(r.steps, func(step *record) stepSnapshot { return stepSnapshot{step.terms, step.progress} })
		snapshots.Put(tx, snapshot{r.ID, r.Thread, choice, person, tx.Now(), r.terms, r.progress, steps})
	}
}

func (r record) snapshots(tx *store.Tx) []snapshot {
	return snapshots.Scan(tx, store.Range{Prefix: r.ID + "/"})
}

// A Snapshot is a pending request as it stood just before someone approved or denied it.
type Snapshot struct {
	Request Request
	// Choice, Person and Time are that decision's.
	Choice Choice
	Person string
	Time   time.Time
}

// Snapshots returns one for each approval or denial of the waiting request with this whole
// ID, oldest first, whoever asks. The first release took none.
func Snapshots(tx *store.Tx, id string) []Snapshot {
	r, found := requests.Get(tx, id)
	if !found {
		return nil
	}
	r = r.withSteps(tx)
	return mapSlice(r.snapshots(tx), func(s snapshot) Snapshot {
		then := record{frozen: r.frozen, terms: s.Terms, progress: s.Progress}
		for i, step := range s.Steps {
			then.steps = append(then.steps, &record{frozen: r.steps[i].frozen, terms: step.Terms, progress: step.Progress})
		}
		if r.isPlan() {
			then.Card = summarize(then.steps)
		}
		return Snapshot{then.view(), s.Choice, s.Person, s.Time}
	})
}
