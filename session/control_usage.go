package session

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/internal/typed"
	"github.com/countersign-dev/countersign/store"
)

// A control with a missing or wrong word must not reach the agent. Its sender would become a
// requester, and might take the agent's answer for the server's.

// forms says how each control that takes a word goes.
var forms = map[verb]string{
	"approve": "approve ID [reason]", "grant": "grant ID [reason]", "deny": "deny ID [reason]",
	"ask": "ask ID question", "cancel": "cancel ID [reason]", "revoke": "revoke ID [reason]",
	pause: "pause all, or pause ACTION", resume: "resume all, or resume ACTION",
}

// synonyms are what people type in place of a verb.
var synonyms = map[string]verb{"approved": "approve", "denied": "deny", "reject": "deny", "rejected": "deny"}

// fillers point at a request or an action, and name nothing that the agent could work on.
var fillers = strings.Fields("it this that these those them the my one both all every everything last request requests card action actions agent bot please pls now thanks")

var wordBreak = regexp.MustCompile(`[\s\x{a0},.:;!?]+`)

// mistyped returns the verb of the control that a's text was probably meant as, or "".
func (s *Service) mistyped(tx *store.Tx, a *arrival) verb {
	text := wordBreak.ReplaceAllString(strings.ToLower(spell.Unformat(a.Text)), " ")
	words := strings.Fields(text)
	if len(words) == 0 || s.isAction(words[0]) {
		return ""
	}
	if choice, rest := typed.CutChoice(strings.TrimSpace(text)); typed.Usage[choice] != "" && s.meansControl(tx, a, choice, strings.Fields(rest)) {
		return verb(choice)
	}
	v, isSynonym := synonyms[words[0]]
	if !isSynonym {
		v = verb(words[0])
	}
	if forms[v] == "" {
		return ""
	}
	// "cancel the refund" may be about a refund that was paid, which is the agent's business.
	namesSomething := slices.ContainsFunc(words[1:], func(word string) bool {
		return !slices.Contains(fillers, word) && (v == "cancel" || !s.isAction(word))
	})
	switch {
	case !namesSomething:
		return v
	case v == "ask", v == "grant", v == "revoke": // "ask finance" and "revoke kim" are whole orders
		return ""
	case len(words) == 2:
		return v
	case (v == "approve" || v == "deny") && len(s.cfg.Approvals.Waiting(tx, a.Sender, approvals.Page{Limit: 1})) > 0:
		return v // "approve, looks good", from someone who has a request to decide
	}
	return ""
}

func (s *Service) isAction(word string) bool {
	return slices.ContainsFunc(s.cfg.Approvals.Actions(), func(a *approvals.Action) bool { return strings.EqualFold(a.Name(), word) })
}

// usage tells a's sender how a control goes, and names only what they may see.
func (s *Service) usage(tx *store.Tx, a *arrival, v verb) string {
	form, candidates, caption := forms[v], approvals.Open(tx, a.thread.ID), "Open here"
	if choice := approvals.Choice(v); typed.Usage[choice] != "" {
		form, candidates, caption = typed.Verb(choice)+" "+typed.Usage[choice], s.takingChoice(tx, a, choice), "Possible here"
	}
	lines := []string{"Nothing was done, and the agent has not seen that. Write the command like this: " + form}
	if v != pause && v != resume {
		lines = append(lines, "The ID is at the foot of the card. Its last six characters are usually enough.")
		for _, open := range candidates {
			if r, maySee := s.cfg.Approvals.Show(tx, a.Sender, open.ID); maySee {
				lines = append(lines, fmt.Sprintf("%s: %s, %s", caption, r.ID, spell.Line(r.Card.Title)))
			}
		}
	} else if a.caller.Known() {
		var names []string
		for _, action := range s.cfg.Approvals.Actions() {
			names = append(names, action.Name())
		}
		lines = append(lines, "The actions are: "+someOf(names)+".")
	}
	return strings.Join(append(lines, "If you meant it for the agent, begin with another word, such as please."), "\n")
}
