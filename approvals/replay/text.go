package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/spell"
)

var gapWording = map[Gap]string{
	FactsNotRead: "it was refused before its facts were read",
	FactAdded:    "the new file adds a fact",
	FactChanged:  "the new file reads a fact in another way",
	OldRecord:    "an earlier release did not record enough",
	GroupUnread:  "the server has not read a group that the new file names",
	LabelAdded:   "it would have a new label, and the log does not say who was in its conversation",
	TrustChanged: "its rules ask what the agent had read, and the new file changes what an earlier action returns",
	LimitChanged: "it was blocked by a limit that the new file changes",
	Unreadable:   "its record cannot be read",
}

// String is a line for a terminal, and one more for each step.
func (f Finding) String() string {
	id := cmp.Or(f.Request, fmt.Sprint("record ", f.Record))
	text := fmt.Sprintf("%-8s  %-26s  %s  %s\n", f.Kind, spell.Line(id), f.Time.UTC().Format("2006-01-02 15:04Z"), f.story())
	for _, step := range f.Steps {
		text += fmt.Sprintf("%-8s  %-26s  step %d, %s\n", "", spell.Line(step.Request), step.Step, step.story())
	}
	return text
}

func (f Finding) story() string {
	story := f.Was.String() + " -> " + f.WouldBe.String()
	if f.Kind == Unjudged {
		story = gapWording[f.Gap] + inBrackets(f.Detail)
	}
	return spell.Line(f.Action + ": " + story)
}

func (o Outcome) String() string {
	var rule, grant string
	if o.Rule > 0 {
		rule = fmt.Sprint("rule ", o.Rule)
	}
	if o.Grant != "" {
		grant = "under the grant of " + o.Grant
	}
	return cmp.Or(o.Verdict, o.State) + inBrackets(rule, o.Needs, grant, o.Reason)
}

func inBrackets(parts ...string) string {
	if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ": ") + ")"
}

func (s Summary) String() string {
	text := fmt.Sprintf("Proposals judged: %d. Verdicts that would change: %d.\nCards saved: %d. Cards added: %d.\nOpen requests that would end: %d of %d.\n",
		s.Judged, s.Changed, s.CardsSaved, s.CardsAdded, s.Ended, s.Open)
	if s.Earlier > 0 {
		text += fmt.Sprintf("Verdicts that an earlier edit has changed already: %d.\n", s.Earlier)
	}
	for _, gap := range slices.Sorted(maps.Keys(s.Unjudged)) {
		text += fmt.Sprintf("Not judged, because %s: %d.\n", gapWording[gap], s.Unjudged[gap])
	}
	return text
}
