package approvals

import (
	"slices"

	"github.com/countersign-dev/countersign/approvals/internal/card"
	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/store"
)

// A Precedent is the request for the same action that was last denied in the thread.
type Precedent struct {
	Request string `json:"request"`
	Denial  Vote   `json:"denial"`
	// Changes are those of the arguments, or else of the facts. With none, the agent is
	// asking for the very same thing again.
	Changes []Change `json:"changes,omitempty"`
}

var denials = store.Table[denial]("approvals.denials")

// A denial stays until people approve a request that showed it, so that the agent cannot
// get rid of it with a proposal that nobody reads.
type denial struct {
	Thread  string `json:"thread"`
	Action  string `json:"action"`
	Request string `json:"request"`
}

func (d denial) Key() string      { return d.Thread + "/" + d.Action }
func (d denial) Lock() store.Lock { return ThreadLock(d.Thread) }

func (r record) denial() denial { return denial{r.Thread, r.Action, r.ID} }

// forgetPrecedent forgets the denial that r's approvers were shown.
func (r record) forgetPrecedent(tx *store.Tx) {
	if r.Precedent == nil {
		return
	}
	if d, _ := denials.Get(tx, r.denial().Key()); d.Request == r.Precedent.Request {
		denials.Delete(tx, d)
	}
}

func precedent(tx *store.Tx, a *Action, r record) *Precedent {
	d, found := denials.Get(tx, r.denial().Key())
	if !found {
		return nil
	}
	denied, _ := requests.Get(tx, d.Request)
	was, err := denied.inputs()
	is, _ := r.inputs() // it has just been written
	if err != nil || denied.Closing == nil {
		return nil
	}
	p := &Precedent{Request: denied.ID, Denial: *denied.Closing}
	for _, name := range union(labelsOf(r.Card.Arguments), labelsOf(denied.Card.Arguments)) {
		if !jsonvalue.Same(was.values.Args[name], is.values.Args[name]) {
			old := denied.Card.argument(name)
			if denied.PolicyVersion == r.PolicyVersion { // the first release stored no units
				old.Money = a.card.Money(was.values, "args."+name, was.values.Args[name])
			}
			p.Changes = append(p.Changes, Change{name, old, r.Card.argument(name)})
		}
	}
	if len(p.Changes) == 0 {
		p.Changes = a.changes(was.values, is.values)
	}
	return p
}

func labelsOf(fields []Field) (labels []string) {
	for _, f := range fields {
		labels = append(labels, f.Label)
	}
	return labels
}

func (c Card) argument(name string) Span {
	if i := slices.Index(labelsOf(c.Arguments), name); i >= 0 {
		return c.Arguments[i].Spans[0]
	}
	return spanOf(card.Absent)
}
