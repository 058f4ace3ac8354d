package session

import (
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// "Leave out", "suggest", "accept" and "undo" also begin ordinary sentences. Without an ID, one is
// taken for a mistyped control only if its sender could use it in this very thread.

// recentRequests is how many of a person's requests are looked through for that.
const recentRequests = 50

// looksLikeID is looser than an ID, since it is for one with a slip in it.
var looksLikeID = regexp.MustCompile(`^[a-z]*\d[a-z\d]*$`)

// meansControl reports whether words, which follow the verb, were probably meant for the server.
func (s *Service) meansControl(tx *store.Tx, a *arrival, choice approvals.Choice, words []string) bool {
	namesRequest := len(words) > 0 && len(words[0]) >= approvals.MinTail-1 && looksLikeID.MatchString(words[0])
	var likely bool
	switch choice {
	case approvals.LeaveOut: // the agent could not do it, and its sender could no longer approve what follows
		likely = true
	case approvals.Suggest:
		likely = len(words) == 0 || namesRequest || strings.Contains(a.Text, "=")
	case approvals.Accept:
		likely = len(words) == 1 && namesRequest || !slices.ContainsFunc(words, func(word string) bool {
			return !slices.Contains(fillers, word) && word != "change" && word != "suggestion"
		})
	case approvals.Undo: // "undo that" is for the agent, which knows what "that" is
		likely = len(words) == 0 || len(words) == 1 && namesRequest
	}
	return likely && len(s.takingChoice(tx, a, choice)) > 0
}

// takingChoice returns the requests of a's thread on which its sender could make the choice.
func (s *Service) takingChoice(tx *store.Tx, a *arrival, choice approvals.Choice) []approvals.Request {
	requests := approvals.Open(tx, a.thread.ID)
	if !choice.Stops() {
		requests = s.cfg.Approvals.Involving(tx, a.Sender, approvals.Page{Limit: recentRequests})
	}
	return slices.DeleteFunc(requests, func(r approvals.Request) bool {
		d := approvals.Decision{Account: a.Sender, Request: r.ID, Choice: choice, Draft: true}
		return r.Thread != a.thread.ID || s.cfg.Approvals.Check(tx, d).Refusal != ""
	})
}
