package render

import (
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/spell"
)

// MaxMentions is how many people one card can mention.
const MaxMentions = 25

// mention notifies one person. Only neededWithMentions makes one.
func mention(account identity.Account) run { return run{Type: "user", UserID: string(account)} }

// neededWithMentions is whoIsNeeded with a mention in place of each decider who has one of
// accounts. It is nil if that is nobody.
func neededWithMentions(r approvals.Request, accounts []identity.Account) []run {
	var people []run
	var others []string
	for _, person := range r.Deciders {
		i := slices.IndexFunc(person.Accounts, func(a identity.Account) bool { return slices.Contains(accounts, a) })
		if i >= 0 && len(people) < MaxMentions {
			people = append(people, mention(person.Accounts[i]))
		} else {
			others = append(others, person.Name)
		}
	}
	if len(people) == 0 {
		return nil
	}
	before, separator, after := aroundDeciders(r, namesSize)
	if length(fmt.Sprint(others)) > namesSize {
		after, others = fmt.Sprintf(" and %d more%s", len(others), after), nil
	}
	for _, name := range others {
		people = append(people, plain(spell.Line(name)))
	}
	runs := []run{plain(before)}
	for i, person := range people {
		if i > 0 {
			runs = append(runs, plain(separator))
		}
		runs = append(runs, person)
	}
	return slices.DeleteFunc(append(runs, plain(after)), func(r run) bool { return r == plain("") })
}
