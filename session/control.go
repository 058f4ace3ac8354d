package session

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/internal/typed"
)

type verb string

const (
	invite verb = "invite"
	remove verb = "remove"
	stop   verb = "stop"
	end    verb = "end"
	status verb = "status"
	help   verb = "help"
	pause  verb = "pause"
	resume verb = "resume"

	proceed verb = "continue" // only in an outsider's thread

	// unclear reads as a control, but its formatting shows that it may not be meant as one.
	unclear verb = "unclear"
)

// A control is a message that the server handles without the agent. The zero
// control is an ordinary message.
type control struct {
	verb    verb
	subject identity.Account // of invite and remove
	action  string           // of pause and resume; empty for all
	topic   verb             // of help: the control that was mistyped

	choice          approvals.Choice
	request, reason string
}

func (c control) orders() bool { return c.verb == pause || c.verb == resume }

// An ID copied from a card may come with one backtick of its code style, with the ellipsis
// of a short one, and with a no-break space beside it.
var decisionPattern = regexp.MustCompile(fmt.Sprintf(
	"(?is)^(approve|grant|deny|ask|cancel|revoke|suggest|accept|undo|%s)[\\s\u00a0]+`?(?:…|\\.\\.\\.)?([0-9A-HJKMNP-TV-Z]{%d,26})`?(?:[\\s\u00a0,:.][\\s\u00a0]*(.*))?$",
	typed.LeaveOutPattern, approvals.MinTail))

const wholeID = 26 // characters

// foldsToASCII are the long s and the Kelvin sign, which a pattern that ignores case takes for s and k.
const foldsToASCII = "\u017f\u212a"

const unclearControl = "I did nothing, because that message is struck through, is quoted or looks like a question. If you mean it, send it again as plain text."

func parseControl(m Message) control {
	if inner, struck := spell.CutStrikethrough(m.Text); struck && parsePlain(spell.Unformat(inner), m).verb != "" {
		return control{verb: unclear}
	}
	c := parsePlain(spell.Unformat(m.Text), m)
	if (c.choice.Approves() || c.choice.Proposes()) && onlyTalksAbout(m.Text) {
		return control{verb: unclear}
	}
	return c
}

// onlyTalksAbout reports whether the words after an approval may be a remark about it, and
// not its reason. Slack carries a quote or a list on to the next line unless the writer ends it.
func onlyTalksAbout(text string) bool {
	plain := spell.Unformat(text)
	quoted := strings.HasPrefix(text, ">") || strings.HasPrefix(text, "•")
	setOff := !strings.HasPrefix(text, strings.Fields(plain)[0])
	return quoted && strings.Contains(plain, "\n") || setOff && strings.Contains(plain, "?")
}

// parsePlain takes the text of m without its formatting.
func parsePlain(text string, m Message) control {
	if match := decisionPattern.FindStringSubmatch(text); match != nil && !strings.ContainsAny(match[1]+match[2], foldsToASCII) {
		choice, _ := typed.CutChoice(match[1])
		return control{verb: verb(choice), choice: choice, request: match[2], reason: match[3]}
	}
	words := strings.Fields(strings.TrimRight(text, ".!")) // as phones and people in a hurry end it
	if len(words) == 0 {
		return control{}
	}
	switch v := verb(strings.ToLower(words[0])); v {
	case stop, end, status, help:
		if len(words) == 1 {
			return control{verb: v}
		}
	case pause, resume:
		if len(words) == 2 && strings.EqualFold(words[1], "all") {
			return control{verb: v}
		} else if len(words) == 2 {
			return control{verb: v, action: words[1]}
		}
	case invite, remove:
		if len(words) == 2 && len(m.Mentions) == 1 && words[1] == "@"+string(m.Mentions[0]) {
			return control{verb: v, subject: m.Mentions[0]}
		}
	}
	return control{}
}

// isForAgent reports whether c only has the shape of a decision, given that it names no request:
// "cancel payment", "cancel 123456 and refund it", or "undo 3f9a2c1".
func (c control) isForAgent() bool {
	if typed.Usage[c.choice] != "" { // these are everyday verbs, and may be the names of actions
		return len(c.request) < wholeID
	}
	withdraws := c.choice == approvals.Cancel || c.choice == approvals.Revoke
	return !strings.ContainsAny(c.request, "0123456789") || withdraws && c.reason != ""
}

// Decides reports whether m reads as a decision or an admin's order. A door gives such a
// message a [Message.Confirm].
func Decides(m Message) bool {
	c := parseControl(m)
	return c.choice != "" || c.orders()
}

// Stops reports whether m reads as a no: a pause, or a choice that [approvals.Choice.Stops].
func Stops(m Message) bool {
	c := parseControl(m)
	return c.choice.Stops() || c.verb == pause
}
