package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/admin/terminal"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/spell"
)

func requestTable(found wire.Requests) string {
	var rows [][]string
	for _, r := range found.Requests {
		rows = append(rows, []string{r.ID, string(r.State), minute(r.Created), r.Action, strings.Join(r.Requesters, ", "), r.Title, notes(r)})
	}
	text := listing("There are no such requests.", []string{"ID", "STATE", "CREATED", "ACTION", "REQUESTERS", "TITLE", "NOTES"}, rows)
	if found.Next != "" {
		text += "There may be more: add --before " + spell.Line(found.Next) + "\n"
	}
	return text
}

// notes says what the state alone does not.
func notes(r wire.Request) string {
	var notes []string
	if r.Step != nil {
		notes = append(notes, fmt.Sprintf("step %d of %s", r.Step.Number, r.Step.Plan))
	}
	if r.Prompt != nil {
		notes = append(notes, fmt.Sprintf("from %s on %s", r.Prompt.Choice, r.Prompt.Request))
	}
	if !r.RunsAt.IsZero() {
		notes = append(notes, "not before "+minute(r.RunsAt))
	}
	switch {
	case r.Undone:
		notes = append(notes, "undone by "+r.FollowUp)
	case r.FollowUp != "":
		notes = append(notes, "followed by "+r.FollowUp)
	case r.Offer == approvals.Accept:
		notes = append(notes, "a suggestion can be accepted until "+minute(r.OfferUntil))
	case r.Offer == approvals.Undo:
		notes = append(notes, "can be undone until "+minute(r.OfferUntil))
	}
	return strings.Join(notes, "; ")
}

// describe prints the card, which the server has made inert. An agent token gets none.
func describe(r wire.Request) string {
	if r.Card != "" {
		return r.Card
	}
	text := spell.Line(fmt.Sprintf("Request %s, %s, is %s. %s", r.ID, r.Action, r.State, r.Reason)) + "\n"
	if notes := notes(r); notes != "" {
		text += "Notes: " + spell.Line(notes) + "\n"
	}
	if r.Steps == 0 {
		text += "Arguments:\n" + terminal.Quote(string(r.Arguments))
	}
	if r.Suggested != nil {
		text += "Suggested arguments:\n" + terminal.Quote(string(r.Suggested))
	}
	if sent := r.ResultDelivery.String(); sent != "" {
		text += spell.Line(sent) + "\n"
	}
	if r.Result != nil {
		text += "Result:\n" + terminal.Quote(string(r.Result))
	}
	return text
}

// stepTable gives the IDs by which the steps of a plan can be shown, or denied, one by one.
func stepTable(plan wire.Request) string {
	if len(plan.Items) == 0 {
		return ""
	}
	rows := [][]string{{"ITEM", "STEP", "ID", "STATE", "ACTION"}}
	for i, item := range plan.Items {
		for _, step := range item.Steps {
			rows = append(rows, []string{strconv.Itoa(i + 1), strconv.Itoa(len(rows)), step.ID, string(step.State), step.Action})
		}
	}
	return "\n" + columns(rows)
}
