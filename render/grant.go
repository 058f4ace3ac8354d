package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// grant states exactly what a grant allows, for as long as that matters.
func grant(r approvals.Request, size int) []Line {
	g := r.Grant
	if g == nil {
		return nil
	}
	var givers []string
	for _, v := range r.Votes {
		if v.Grants {
			givers = append(givers, v.Person)
		}
	}
	used := fmt.Sprintf("Used %d of %s.", g.Used, count(g.Times, "time"))
	given := "Given by " + roll(givers, ", ", size) + ". " + used
	switch {
	case r.State == approvals.Pending:
		offer := stated("Grant on offer", slices.Concat([]Span{words("“Approve and grant” also lets")}, scope(r, " within "+period(g.For)+" of the approval"))...)
		if seats(r) > 1 {
			offer.Spans = append(offer.Spans, words(" It is given only if every approver chooses it."))
		}
		return []Line{offer}
	case g.Live():
		return []Line{
			stated("Grant", words("Live until "), moment(g.Until), words(". "+given)),
			stated("Its scope", slices.Concat([]Span{words("It lets")}, scope(r, ""))...),
		}
	case g.Ended != "":
		return []Line{stated("Grant", words("Ended. "+spell.Line(g.Ended)+" "+given))}
	case len(givers) > 0:
		return []Line{stated("Grant", words("Not given. Too few approvers chose it."))}
	}
	return nil
}

func scope(r approvals.Request, when string) []Span {
	return []Span{
		words(" the agent run "), spelled(data(r.Action)), words(" on "), spelled(r.Grant.Resource),
		words(" up to " + count(r.Grant.Times-r.Grant.Used, "more time") + when + ", in this request's thread only, without asking anyone. " +
			"The other arguments may differ, as long as the same rule matches."),
	}
}

// period words a duration without rounding it.
func period(d time.Duration) string {
	var parts []string
	if hours := int(d / time.Hour); hours > 0 {
		parts = append(parts, count(hours, "hour"))
	}
	if minutes := int(d % time.Hour / time.Minute); minutes > 0 {
		parts = append(parts, count(minutes, "minute"))
	}
	if rest := d % time.Minute; rest > 0 {
		parts = append(parts, rest.String())
	}
	return strings.Join(parts, " ")
}
