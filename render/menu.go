package render

import (
	"fmt"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

const (
	maxButtons = 3 // the most buttons on a card, links included; the rest go into menus
	menuSize   = 5 // Slack's limit
	// menuPrefix lives on in posted cards, so it must never change.
	menuPrefix = "countersign_menu_"
)

// An action is a choice or a link, and its place on a card.
type action struct {
	button
	inMenu bool
	stays  bool // as a button, however crowded the card is
}

// cardActions draws the choices and then the links, as buttons or in a menu.
func cardActions(r approvals.Request, links []approvals.Link) []block {
	row := block{Type: "actions"}
	var actions []action
	for _, c := range controlsFor(r) {
		b := button{Type: "button", ActionID: c.id, Text: label(c.Label), Value: r.ID, Style: c.style, Confirm: c.confirmation()}
		actions = append(actions, action{b, c.isRare(r), c.Choice == approvals.Approve || c.Choice == approvals.Deny || b.Confirm != nil})
		row.BlockID = CardBlockID(r.ID) // a row of links alone does not show that anyone saw the card
	}
	for _, b := range linkButtons(links) {
		actions = append(actions, action{button: b})
	}
	if len(actions) == 0 {
		return nil
	}
	place(actions)

	var options []button
	for _, a := range actions {
		if a.inMenu {
			options = append(options, a.button)
		} else {
			row.Elements = append(row.Elements, a.button)
		}
	}
	for menus := (len(options) + menuSize - 1) / menuSize; menus > 0; menus-- {
		share := len(options) / menus
		row.Elements = append(row.Elements, menuOf(fmt.Sprint(menuPrefix, menus), options[:share]))
		options = options[share:]
	}
	return []block{row}
}

// place leaves at most maxButtons out of the menu. It makes no menu of one option, which
// Slack's documentation has not always allowed.
func place(actions []action) {
	buttons, spare := 0, 0
	for i := range actions {
		a := &actions[i]
		if a.inMenu = len(actions) > maxButtons && (a.inMenu || buttons == maxButtons); a.inMenu {
			continue
		}
		if buttons++; !a.stays {
			spare = i
		}
	}
	if len(actions)-buttons == 1 {
		actions[spare].inMenu = true
	}
}

func (c control) isRare(r approvals.Request) bool {
	if c.Choice == approvals.ApproveAndGrant {
		return r.NeedsSignIn // the link to sign in needs its place
	}
	return c.Prompt != "" && c.Choice != approvals.Approve
}

func menuOf(id string, buttons []button) menu {
	m := menu{Type: "overflow", ActionID: id}
	for _, b := range buttons {
		m.Options = append(m.Options, option{Text: b.Text, Value: strings.TrimSpace(b.ActionID + " " + b.Value), URL: b.URL})
	}
	return m
}

// MenuButton returns the ID and value of the button that an option of a card's menu stands
// for. From there on it is a press like any other; see [ButtonChoice].
func MenuButton(actionID, optionValue string) (buttonID, value string, ok bool) {
	if !strings.HasPrefix(actionID, menuPrefix) {
		return "", "", false
	}
	buttonID, value, _ = strings.Cut(optionValue, " ")
	return buttonID, value, true
}
