package render

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// LeaveOutModal returns a view with a checkbox for each item of a plan that is not over. The
// value of a checkbox is the item's number. It is otherwise like [ReasonModal].
func LeaveOutModal(r approvals.Request, privateMetadata string) json.RawMessage {
	var items []choice
	for i, steps := range r.Items {
		if slices.ContainsFunc(steps, func(step approvals.Request) bool { return !step.State.Settled() }) {
			items = append(items, itemChoice(i+1, steps))
		}
	}
	var inputs []block
	for group := range slices.Chunk(items, checkboxCount) {
		caption := "Leave out"
		if len(items) > checkboxCount {
			caption = fmt.Sprintf("Leave out, from item %s", group[0].Value)
		}
		inputs = append(inputs, block{
			Type: "input", BlockID: fmt.Sprintf("items:%02d", len(inputs)), Label: label(caption), Optional: true,
			Element: checkboxes{Type: "checkboxes", ActionID: "items", Options: group},
		})
	}
	return formModal(r, approvals.LeaveOut, privateMetadata, nil, append(inputs, reasonInput("Why?", true))...)
}

// itemChoice names an item by its titles, and then by those of its values that they lack: the
// titles of many items can be the same. The card has them in full.
func itemChoice(number int, steps []approvals.Request) choice {
	var more []string
	for _, argument := range notShown(steps[0].Card.Arguments) {
		if len(argument.Spans) == 1 && argument.Spans[0].Author == approvals.FromData {
			more = append(more, spelled(argument.Spans[0]).Text)
		}
	}
	for _, step := range steps[1:] {
		more = append(more, "then "+title(step))
	}
	c := choice{Text: optionLabel(fmt.Sprintf("%d. %s", number, title(steps[0]))), Value: strconv.Itoa(number)}
	if len(more) > 0 {
		c.Description = optionLabel(strings.Join(more, " · "))
	}
	return c
}

func optionLabel(text string) *plainText {
	if length(text) > optionSize {
		head, _ := spell.Cut(text, optionSize-1)
		text = strings.TrimSpace(head) + "…"
	}
	return label(text)
}
