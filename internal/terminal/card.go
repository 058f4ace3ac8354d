// Package terminal draws requests for the command line.
package terminal

import (
	"strings"
	"text/tabwriter"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
)

// Card draws all that r's card says. The view has spelled out whatever a terminal would
// obey or hide, and a value's further lines are set off so that none can pass for ours.
func Card(r approvals.Request) string {
	v := render.ViewOf(r)
	var out strings.Builder
	out.WriteString(v.Title + "\n" + strings.TrimSpace(v.Standing.Headline+" "+strings.TrimSpace(v.Standing.Detail)) + "\n")
	var links []render.Line
	for _, link := range v.Links {
		links = append(links, render.Line{Label: link.Label, Spans: []render.Span{{Text: link.URL, Author: approvals.FromOperator}}})
	}
	for _, section := range []struct {
		heading string
		lines   []render.Line
	}{
		{"", v.Account}, {"", v.Precedent}, {"", v.Summary}, {"Arguments\n", v.Arguments}, {"Facts\n", v.Facts},
		{"", v.Grant}, {"", v.Particulars}, {"Links\n", links},
	} {
		if len(section.lines) > 0 {
			out.WriteString("\n" + section.heading)
		}
		for _, line := range section.lines {
			out.WriteString(strings.ReplaceAll(draw(line), "\n", "\n    | ") + "\n")
		}
	}
	return out.String()
}

func draw(line render.Line) string {
	text := "  "
	if line.Label != "" {
		text += line.Label + ": "
	}
	for _, span := range line.Spans {
		if caveat := span.Caveat(); caveat != "" {
			text += "[" + caveat + "] "
		}
		text += span.Text
	}
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range line.Rows {
		_, _ = columns.Write([]byte("\n" + strings.Join(row, "\t"))) // a Builder cannot fail
	}
	_ = columns.Flush()
	return text + table.String()
}
