package render

import (
	"fmt"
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
	given := "Given by " + joinWithin(givers, ", ", size) + ". " + used
	switch {
	case r.State == approvals.Pending:
		offer := newLine("With the grant", scope(r, " within "+formatDuration(g.For))...)
		if approvalsNeeded(r) > 1 {
			offer.Spans = append(offer.Spans, serverText(" It is given only if every approver chooses it."))
		}
		return []Line{offer}
	case g.Live():
		return []Line{
			newLine("Grant", serverText("Live until "), timeSpan(g.Until), serverText(". "+given)),
			newLine("Its scope", scope(r, "")...),
		}
	case g.Ended != "":
		return []Line{newLine("Grant", serverText("Ended. "+spell.Line(g.Ended)+" "+given))}
	case len(givers) > 0:
		return []Line{newLine("Grant", serverText("Not given. Too few approvers chose it."))}
	}
	return nil
}

func scope(r approvals.Request, when string) []Span {
	return []Span{
		serverText("the agent may run "), spelled(data(r.Action)), serverText(" on "), spelled(r.Grant.Resource),
		serverText(" up to " + count(r.Grant.Times-r.Grant.Used, "more time") + when + ", in its thread, without asking. Other arguments may differ."),
	}
}

// formatDuration words a duration without rounding it.
func formatDuration(d time.Duration) string {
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
