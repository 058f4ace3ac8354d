package card

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
)

const (
	// A diff within these keeps all its lines, which spares the card a copy of each side.
	wholeDiffLines = 24
	wholeDiffSize  = 2000

	contextLines = 3 // around each change in a longer one
	// maxSide is twice what an approver is ever asked to read.
	maxSide = 64 << 10
)

// A diff is a compiled [policy.DiffText].
type diff struct{ before, after template }

// compileDiff admits free text, because a diff is set off like any value of the agent's.
func (a templateScope) compileDiff(text policy.DiffText, found *policy.Flaws) (d diff) {
	a.freeText = true
	var err error
	d.before, err = a.compile(text.Before)
	found.Add(err, "card", "diffs", text.Label, "before")
	d.after, err = a.compile(text.After)
	found.Add(err, "card", "diffs", text.Label, "after")
	if text.Before == text.After {
		found.Add(errors.New("`before` and `after` are the same, so this would never show a change"), "card", "diffs", text.Label)
	}
	return d
}

// diff compares the two sides. If it leaves out no line, it shows in full a string that is
// the whole of one side.
func (in *filling) diff(label string, d diff) (Field, error) {
	in.comparing = true
	defer func() { in.comparing = false }()
	old, err := in.fill(d.before)
	if err != nil {
		return Field{}, err
	}
	now, err := in.fill(d.after)
	if err != nil {
		return Field{}, err
	}
	before, after := textOf(old), textOf(now)
	if max(len(before), len(after)) > maxSide {
		return Field{Label: label, Spans: []Span{{Text: "Too long to compare. Read the values themselves.", Author: FromOperator}}}, nil
	}
	if before == "" && after == "" {
		return Field{Label: label, Spans: []Span{Absent}}, nil
	}
	text, whole := compare(before, after)
	for _, side := range []template{d.before, d.after} {
		if whole && in.isOneString(side) {
			in.shown[side[0].value.name()] = true
		}
	}
	return Field{Label: label, Spans: []Span{{Text: text, Author: leastTrusted(slices.Concat(old, now))}}, Diff: true}, nil
}

func textOf(spans []Span) (text string) {
	for _, span := range spans {
		text += span.Text
	}
	return text
}

func leastTrusted(spans []Span) Author {
	for _, author := range []Author{FromAgent, FromStorage} {
		if slices.ContainsFunc(spans, func(s Span) bool { return s.Author == author }) {
			return author
		}
	}
	return FromData
}

// sideText is a value on one side of a diff. One that is absent has no lines, and a list
// or an object has a line for each of its values.
func sideText(value any) string {
	switch value.(type) {
	case nil:
		return ""
	case []any, jsonvalue.Object:
		text := jsontext.Value(jsonvalue.Canonical(value))
		if len(text) > maxSide || text.Indent(jsontext.WithIndent("  ")) != nil {
			return jsonvalue.Display(value)
		}
		return string(text) + "\n"
	}
	return jsonvalue.Display(value)
}

// isOneString reports whether a reader can get a value back from t, type and all.
func (in *filling) isOneString(t template) bool {
	if len(t) != 1 || t[0].value == nil || t[0].condition || len(t[0].value.path) > 3 {
		return false
	}
	path := t[0].value.path
	if param, _ := in.action.Parameter(path[1]); path[0] == "args" && param.Shape == policy.Anything {
		return false
	}
	value, _ := in.resolve(t[0].value) // it has just been filled in
	text, _ := value.(string)
	return text != ""
}

// compare writes a diff in the form that approvals.Field documents.
func compare(before, after string) (text string, whole bool) {
	old, now := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	edits := lcs.DiffLines(old, now)
	write := func(context int) (string, bool) {
		var out strings.Builder
		whole, next := true, 0
		unchanged := func(lines []string, head, tail int) {
			if skipped := len(lines) - head - tail; skipped > 1 {
				writeLines(&out, ' ', lines[:head])
				fmt.Fprintf(&out, "@%d unchanged lines\n", skipped)
				lines, whole = lines[head+skipped:], false
			}
			writeLines(&out, ' ', lines)
		}
		head := 0
		for _, e := range edits {
			unchanged(old[next:e.Start], head, context)
			writeLines(&out, '-', old[e.Start:e.End])
			writeLines(&out, '+', now[e.ReplStart:e.ReplEnd])
			next, head = e.End, context
		}
		unchanged(old[next:], head, 0)
		return out.String(), whole
	}
	if text, whole = write(len(old)); whole && len(text) <= wholeDiffSize && strings.Count(text, "\n") <= wholeDiffLines {
		return text, true
	}
	return write(contextLines)
}

func writeLines(out *strings.Builder, mark byte, lines []string) {
	for _, line := range lines {
		out.WriteByte(mark)
		if out.WriteString(line); !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\no newline\n")
		}
	}
}
