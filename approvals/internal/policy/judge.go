package policy

import (
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
)

// A Situation is what rules can read besides the arguments and the facts.
type Situation struct {
	Requesters func() []Requester // called only if a rule asks
	Channel    string
	Now        time.Time
	Budgets    map[string]int64
	Read       Read
}

var requesterFields = []string{"name", "roles", "service"}

// A Requester is a person or a service, as rules see them.
type Requester struct {
	Name    string   `json:"name"`
	Roles   []string `json:"roles"`
	Service bool     `json:"service,omitzero"`
}

func (s Situation) addTo(v variables) variables {
	v.set("channel", s.Channel)
	v.set("now", s.Now)
	v.set("budgets", s.Budgets)
	s.Read.addTo(v)
	v.set("requesters", func() any {
		list := []any{}
		for _, r := range s.Requesters() {
			list = append(list, jsonvalue.Object{"name": r.Name, "roles": r.Roles, "service": r.Service})
		}
		return list
	})
	return v
}

// A Match is the first rule that applies to a request.
type Match struct {
	// Place counts from 1. It is 0 if no rule matched.
	Place int
	// Denial is the reason, if the request is denied. Broke is set if that is because the
	// rule could not be evaluated.
	Denial string
	Broke  bool
	// Named holds, for each of the rule's needs, the people whom the facts name.
	Named [][]string
	// Follows is set if those facts may change while the request is open.
	Follows bool
	// Resource is that of the grant which the rule offers.
	Resource string
}

// Judge is the whole of policy. It denies unless a rule says otherwise.
func (a *Action) Judge(in Inputs, s Situation) Match {
	variables := s.addTo(a.variables(in))
	for i, r := range a.rules {
		m, matches, err := r.try(variables)
		if err != nil {
			m = Match{Denial: brokenError{fmt.Sprint("Rule ", i+1), err}.Error(), Broke: true}
		}
		if m.Place = i + 1; matches || err != nil {
			return m
		}
	}
	return Match{Denial: "No rule allows this."}
}

func (r rule) try(variables variables) (m Match, matches bool, err error) {
	if r.when != nil {
		if matches, err = r.when.holds(variables); !matches {
			return m, false, err
		}
	}
	m.Denial, m.Follows = r.Deny, r.follows
	if m.Named, err = r.named(variables); r.resource != nil && err == nil {
		m.Resource, err = r.resource.key(variables)
	}
	return m, true, err
}

func (r rule) named(variables variables) (named [][]string, err error) {
	named = make([][]string, len(r.deciders))
	for i, deciders := range r.deciders {
		if deciders != nil && err == nil {
			named[i], err = deciders.names(variables)
		}
	}
	return named, err
}

// Named returns whom these facts name as deciders under the rule at place.
func (a *Action) Named(place int, in Inputs) ([][]string, error) {
	return a.rules[place-1].named(a.variables(in))
}

// Resource returns what the grant of the rule at place would cover, whether or not that
// rule matches. The rule must offer a grant.
func (a *Action) Resource(place int, in Inputs) (string, error) {
	return a.rules[place-1].resource.key(a.variables(in))
}

// A brokenError is an expression's failure, in words for people and the agent.
type brokenError struct {
	what  string
	cause error
}

func (e brokenError) Error() string {
	return fmt.Sprintf("%s could not be evaluated (%.200s), which counts as a denial.", e.what, e.cause)
}
