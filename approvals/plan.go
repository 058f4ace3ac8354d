package approvals

import (
	"slices"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// A plan is a request that runs nothing itself. Each of its steps is an ordinary request. The
// plan has the one card, passes decisions on to its steps, and takes its state from theirs.
//
//	plan_read.go, plan_propose.go   from the agent's JSON to stored steps
//	plan_decide.go                  a decision on the plan, as decisions on its steps
//	plan_item.go                    which step of an item runs next
//	plan_transaction*.go            an item that is one transaction
//	plan_wait.go                    a step that waited, and that nobody approved
//	plan_terms.go                   whom and what the plan needs
//	plan_status.go, plan_timer.go   the plan's own state

const (
	// PlanAction is the Action of a plan, and the name of the tool that proposes one.
	PlanAction = "countersign_plan"
	// MaxSteps is the most that one plan may have.
	MaxSteps = 100

	// planTarget stands for whatever a plan's steps write.
	planTarget = "plan"
)

// A Step says where a request stands in its plan.
type Step struct {
	Plan string `json:"plan"`
	// Item and Number count from 1. Number goes on from one item to the next.
	Item   int `json:"item"`
	Number int `json:"number"`
	// Atomic is set if its item has several steps and is one transaction: all are applied, or none.
	Atomic bool `json:"atomic,omitzero"`
}

// A place is a [Step], with what the step needs to know of the others without reading them.
type place struct {
	Step
	First bool `json:"first,omitzero"` // of its item
	Only  bool `json:"only,omitzero"`  // of its plan
	// Actions is set on the first step of an atomic item, and names those of all its steps.
	Actions []string `json:"actions,omitempty"`
}

// sharedTerms hold for a plan and for each of its steps.
type sharedTerms struct {
	// Seats admits whoever may decide any step. Any of them may say no to all.
	Seats   Need      `json:"seats"`
	Expires time.Time `json:"expires,omitzero"` // the earliest
}

// planProgress is what a plan last read from its steps.
type planProgress struct {
	Revisions int         `json:"revisions"`            // theirs, added up
	OpenItems []int       `json:"open_items,omitempty"` // always up to date
	Timers    []time.Time `json:"timers,omitempty"`     // those that are set

	// Each of these is set if it is true of any step.
	Held          bool `json:"held,omitzero"`
	Ready         bool `json:"ready,omitzero"`
	ActionChanged bool `json:"action_changed,omitzero"`
	SetAside      bool `json:"set_aside,omitzero"`
	// Scheduled is set if all that is left waits for its time.
	Scheduled bool `json:"scheduled,omitzero"`
}

func (r record) isPlan() bool { return len(r.Items) > 0 }
func (r record) isStep() bool { return r.Place != nil }

// leadsTransaction reports whether r's job also runs the other steps of its item.
func (r record) leadsTransaction() bool { return r.isStep() && r.Place.Atomic && r.Place.First }

func (r record) followsInTransaction() bool { return r.isStep() && r.Place.Atomic && !r.Place.First }

// standsAlone reports whether people hear of r itself. They hear of a step through its plan,
// unless its outcome was unknown and someone has to record it.
func (r record) standsAlone() bool {
	return !r.isStep() || r.WasUnknown && !r.followsInTransaction()
}

// seats admits whoever may decide r, or any step of the plan that it is or belongs to.
func (r record) seats() Need { return anySeat(append(slices.Clip(r.Needs), r.Shared.Seats)) }

func readSteps(tx *store.Tx, ids []string) []*record {
	return mapSlice(ids, func(id string) *record {
		step, _ := requests.Get(tx, id)
		return &step
	})
}

// withSteps returns r with its steps, if it is a plan. They are good for this transaction only.
func (r record) withSteps(tx *store.Tx) record {
	if r.steps == nil {
		r.steps = readSteps(tx, slices.Concat(r.Items...))
	}
	return r
}

// parts returns what really runs: the steps of a plan, once they have been read, or else r itself.
func (r record) parts() []*record {
	if r.isPlan() {
		return r.steps
	}
	return []*record{&r}
}

// items groups the steps that have been read.
func (r record) items() (items [][]*record) {
	for _, step := range r.steps {
		if step.Place != nil && step.Place.First || items == nil {
			items = append(items, nil)
		}
		items[len(items)-1] = append(items[len(items)-1], step)
	}
	return items
}

func inPhase(phases ...phase) func(*record) bool {
	return func(r *record) bool { return r.in(phases...) }
}

// eachStep calls fn for each step of a plan and then brings the plan in line with them. For
// any other request it calls fn once, with r itself.
func (s *Service) eachStep(tx *store.Tx, r *record, fn func(*record)) {
	if !r.isPlan() {
		fn(r)
		return
	}
	*r = r.withSteps(tx)
	for _, step := range r.steps {
		fn(step)
	}
	s.updatePlan(tx, r, "")
}
