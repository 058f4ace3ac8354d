package session

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/spell"
)

func TestOnlyAnExactControlIsOne(t *testing.T) {
	decision := func(choice approvals.Choice, request, reason string) control {
		return control{verb: verb(choice), choice: choice, request: request, reason: reason}
	}
	for text, want := range map[string]control{
		"stop":                                 {verb: stop},
		"Stop!":                                {verb: stop},
		"Pause ALL.":                           {verb: pause},
		"resume refund":                        {verb: resume, action: "refund"},
		"revoke 7K2M9Q":                        decision(approvals.Revoke, "7K2M9Q", ""),
		" End\n":                               {verb: end},
		"invite @U1":                           {verb: invite, subject: "U1"},
		"approve 7k2m9q":                       decision(approvals.Approve, "7k2m9q", ""),
		"approve\u00a07K2M9Q":                  decision(approvals.Approve, "7K2M9Q", ""),
		"Approve 7K2M9Q.":                      decision(approvals.Approve, "7K2M9Q", ""),
		"deny `7K2M9Q`, too much\nyet":         decision(approvals.Deny, "7K2M9Q", "too much\nyet"),
		"cancel 7K2M9Q by mistake":             decision(approvals.Cancel, "7K2M9Q", "by mistake"),
		"deny `…7K2M9Q`":                       decision(approvals.Deny, "7K2M9Q", ""),
		"deny ...7K2M9Q":                       decision(approvals.Deny, "7K2M9Q", ""),
		"cancel 7K2M9Q":                        decision(approvals.Cancel, "7K2M9Q", ""),
		"Leave out 7K2M9Q 2, 5-7":              decision(approvals.LeaveOut, "7K2M9Q", "2, 5-7"),
		"leave-out 7K2M9Q: 2":                  decision(approvals.LeaveOut, "7K2M9Q", "2"),
		"suggest 7K2M9Q a_b=1 c_d=2":           decision(approvals.Suggest, "7K2M9Q", "a_b=1 c_d=2"),
		"Undo 7K2M9Q.":                         decision(approvals.Undo, "7K2M9Q", ""),
		"~undo 7K2M9Q~":                        {verb: unclear},
		"> accept 7K2M9Q\n> what does that do": {verb: unclear},

		"":                      {},
		"pause all campaigns":   {},
		"undo that":             {},
		"undo order=123456":     {},
		"grant user=kim":        {},
		"stop the refund":       {},
		"please approve 7K2M9Q": {},
		"do not approve 7K2M9Q": {},
		"approve 7K2M9Q?":       {},
		"approve 7K2M9":         {},
		"approve 7K2M9Q-2":      {},
		"invite @U2":            {}, // typed, not mentioned
		"invite @U1 to lunch":   {},
	} {
		assert.Equal(t, want, parseControl(Message{Text: text, Mentions: []identity.Account{"U1"}}), "%q", text)
	}
}

// A control has an effect that its sender may not have meant, so only text that begins
// with its very word, formatting aside, can be one.
func FuzzControl(f *testing.F) {
	for _, text := range []string{"stop", "approve `7K2M9Q`: fine", "invite @U1", "pause all", "leave out 7K2M9Q 2", "> approve 7K2M9Q", "a\u017fk 7K2M9Q why", "approve 7\u212a2M9Q"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c := parseControl(Message{Text: text, Mentions: []identity.Account{"U1"}})
		if c == (control{}) {
			return
		}
		text = spell.Unformat(text)
		verbs := []verb{"approve", "grant", "deny", "ask", "cancel", "revoke", "leave_out", "suggest", "accept", "undo", invite, remove, stop, end, status, help, pause, resume}
		require.Contains(t, verbs, c.verb)
		word, _, _ := strings.Cut(string(c.verb), "_")
		require.True(t, strings.HasPrefix(strings.ToLower(strings.TrimSpace(text)), word))
		if c.choice != "" {
			require.Regexp(t, `^[0-9A-Za-z]{6,26}$`, c.request)
			require.True(t, strings.HasSuffix(strings.TrimSpace(text), c.reason))
		} else {
			require.LessOrEqual(t, len(strings.Fields(strings.TrimRight(strings.TrimSpace(text), ".!"))), 2)
		}
	})
}
