package approvals

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"

	"github.com/countersign-dev/countersign/approvals/internal/card"
	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/store"
)

// A Suggestion is the values that a decider would approve in place of those they denied.
type Suggestion struct {
	// Arguments are all of them, and Changes are those that differ.
	Arguments json.RawMessage `json:"arguments"`
	Changes   []Change        `json:"changes"`
	// Shown is set if the decider had the whole request before them. Only then is it an approval too.
	Shown bool `json:"shown,omitzero"`
}

// suggestion returns r's arguments with d's changes, or says for a person why they do not fit.
// It returns nil if the action has been changed, so that the denial in it still counts.
func (p *Policy) suggestion(tx *store.Tx, r record, d Decision) (*Suggestion, error) {
	action, _ := p.current(tx, r)
	was, err := r.inputs()
	if action == nil || err != nil {
		return nil, nil //nolint:nilerr,nilnil // see above
	}
	changed, err := jsonvalue.ParseObject([]byte(d.Arguments))
	if err != nil {
		return nil, err
	}
	is := was.values
	is.Args = maps.Clone(is.Args)
	maps.Copy(is.Args, changed)
	if is.Args, err = action.compiled.ParseArguments(jsonvalue.Canonical(is.Args)); err != nil {
		return nil, err
	}
	s := &Suggestion{Arguments: jsonvalue.Canonical(is.Args), Shown: r.Delivered || d.Shown}
	for _, param := range action.compiled.Parameters {
		if value := is.Args[param.Name]; !jsonvalue.Same(value, was.values.Args[param.Name]) {
			span := card.Absent
			if value != nil {
				span = card.ArgumentSpan(param.Shape, value)
				span.Money = action.card.Money(is, "args."+param.Name, value)
			}
			s.Changes = append(s.Changes, Change{param.Name, r.Card.argument(param.Name), spanOf(span)})
		}
	}
	if len(s.Changes) == 0 {
		return nil, errors.New("they are the same as those on the card")
	}
	return s, nil
}

// carryApproval lets a suggestion count as an approval of the request that was made from it, if
// that does what the decider saw in all but the values that they chose.
func (s *Service) carryApproval(tx *store.Tx, policy *Policy, denied record, r *record) {
	if hasKeptNo(tx, denied.ID) { // its sender was told that nothing runs until it is decided
		return
	}
	vote := *denied.Closing
	vote.Suggested = true
	action, _ := policy.current(tx, denied)
	same := action != nil && bytes.Equal(r.Facts, denied.Facts) && bytes.Equal(r.Arguments, denied.Suggestion.Arguments)
	fresh := r.Created.Sub(vote.Time) < r.Expires.Sub(r.Created) // the new values may match a rule that expires sooner
	if counted, _ := r.countVotes(tx, policy.Directory, []Vote{vote}); same && fresh && denied.Suggestion.Shown && r.in(waiting) && len(counted) > 0 {
		entry := r.decisionEntry(Approve, vote)
		entry.CarriedFrom, entry.QuorumMet = denied.ID, new(r.meetsQuorumWith(tx, policy.Directory, vote))
		audit(tx, entry)
		s.addVote(tx, policy, r, vote)
	}
}
