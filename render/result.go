package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/moreslices"
	"github.com/countersign-dev/countersign/internal/spell"
)

// resultWidth is the widest table that does not wrap on a desktop.
const resultWidth = 120

// ResultFile names the file that has all of p. It is "" if one message can show that exactly.
func ResultFile(r approvals.Request, p approvals.Parcel) string {
	// Otherwise a copy of a key would have the spelling in it.
	spelledOut := p.Total == 1 && len(p.Rows) == 1 && slices.ContainsFunc(shownValues(p), func(v string) bool { return v != "" && spell.Value(v) != v })
	if p.Total == 0 || fitsOneMessage(r, p) && !spelledOut {
		return ""
	}
	return r.Action + "-" + r.ID + "." + p.FileType
}

// Result is the notice that delivers p, beside its [ResultFile] if it has one.
func Result(r approvals.Request, p approvals.Parcel) []Message {
	file := ResultFile(r, p)
	if file == "" {
		return resultMessages(r, p, nil, drawResult(p))
	}
	var values []entry
	if fitsOneMessage(r, p) {
		values = drawResult(p)
	}
	return resultMessages(r, p, field("Full result in the file", data(file)), values)
}

// ResultWithoutFile shows all the Rows of p, for when its file could not be uploaded. why is in the
// server's words.
func ResultWithoutFile(r approvals.Request, p approvals.Parcel, why string) []Message {
	return resultMessages(r, p, statement("⚠ No file", spell.Line(why)), drawResult(p))
}

func fitsOneMessage(r approvals.Request, p approvals.Parcel) bool {
	return len(p.Rows) == p.Total && (p.Total == 1 || spell.Width(spelledRows(p)) <= resultWidth) && len(resultMessages(r, p, nil, drawResult(p))) == 1
}

// shownValues are those of a single row, less the newline that ends a program's output or a PEM file.
func shownValues(p approvals.Parcel) (values []string) {
	for _, value := range p.Rows[0] {
		values = append(values, strings.TrimSuffix(value, "\n"))
	}
	return values
}

func spelledRows(p approvals.Parcel) (rows [][]string) {
	for _, row := range slices.Concat([][]string{p.Columns}, p.Rows) {
		var cells []string
		for _, cell := range row {
			cells = append(cells, spell.Line(cell))
		}
		rows = append(rows, cells)
	}
	return rows
}

func drawResult(p approvals.Parcel) (entries []entry) {
	switch {
	case p.Error != "":
		return []entry{field("Its error", data(p.Error))}
	case p.Total == 0:
		return []entry{{line(plain("It returned nothing."))}}
	case len(p.Rows) == 0:
		return nil
	case p.Total == 1:
		for i, value := range shownValues(p) {
			entries = append(entries, field(p.Columns[i], data(value)))
		}
		return entries
	}
	align, rows := spell.AlignAll, spelledRows(p)
	if spell.Width(rows) > resultWidth {
		align = spell.Align
	}
	return []entry{{{kind: preformatted, runs: []run{plain(align(rows))}, caption: "The table"}}}
}

// resultMessages keeps the values out of the notification text.
func resultMessages(r approvals.Request, p approvals.Parcel, remark entry, values []entry) (messages []Message) {
	opening := "Result of: " + title(r)
	if p.Error != "" {
		opening = "No result from: " + title(r)
	}
	head := slices.Concat(entry{line(bold(opening))}, idEntry(r))
	if len(p.Summary) > 0 {
		head = append(head, field("Summary", p.Summary...)...)
	}
	if p.Total > 1 {
		head = append(head, statement("Rows", fmt.Sprint(p.Total))...)
	}
	if p.Incomplete != "" {
		head = append(head, statement("⚠ Incomplete", spell.Line(p.Incomplete))...)
	}
	if len(values) > 0 && p.Total > 0 {
		remark = slices.Concat(remark, entry{line(italic("What follows is data, which anyone may have written."))})
	}
	var g pager
	for _, e := range slices.Concat([]entry{slices.Concat(head, remark)}, values) {
		g.add(e)
	}
	for _, part := range g.parts {
		messages = append(messages, notice(excerpt(opening), part))
	}
	return messages
}

// deliveries says where the results of r, or of its steps, have gone.
func deliveries(r approvals.Request) (all details) {
	applied := func(s approvals.Request) bool { return s.State == approvals.Applied && s.ResultDelivery.State != "" }
	say := func(label string, s approvals.Request) {
		all = append(all, detail{"where the result went", newLine(label, serverText(spell.Line(s.ResultDelivery.String())))})
	}
	if applied(r) {
		say("Delivery", r)
	}
	p := plan(r.Items)
	for _, steps := range moreslices.GroupBy(p.where(applied), func(s approvals.Request) approvals.ResultDelivery { return s.ResultDelivery }) {
		say("Delivery for "+p.name(steps), steps[0])
	}
	return all
}
