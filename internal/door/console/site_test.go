package console_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	raise = "set_priority ticket_id=TKT-1 priority=high"
	rule  = "{by: [leads], expires: 72h}"

	// Accounts that the directory does not list.
	newcomer = rig.Stranger
	second   = "U0SECOND"
	guest    = "U0GUEST"
)

// byGroups lets the provider's groups fill two roles.
var byGroups = []string{"support: [", "support: [oidc:support, ", "leads: [", "leads: [oidc:leads, "}

// A site is the real bot with a console and a provider.
type site struct {
	*rig.Rig
	*rig.Console
	t *testing.T
}

// newSite also makes t parallel.
func newSite(t *testing.T, edits ...string) site {
	t.Parallel()
	s := stoppedSite(t, false, edits...)
	s.Start()
	return s
}

func stoppedSite(t *testing.T, secure bool, edits ...string) site {
	r := rig.New(t, rig.Options{Stopped: true, Workspace: func(c *slacksim.Config) {
		c.Users = append(c.Users, slacksim.User{ID: second, Name: "second"}, slacksim.User{ID: guest, Name: "guest", Guest: true})
	}})
	s := site{r, r.WithConsole(secure), t}
	r.Edit(edits...)
	return s
}

// ask returns a request whose card is up.
func (s site) ask(user, text string) (*rig.Thread, string) {
	s.t.Helper()
	thread := s.Ask(user, text)
	return thread, rig.RequestID(thread.Wait(rig.Card, "Waiting"))
}

func (s site) shows(page rig.Page, status int, texts ...string) {
	s.t.Helper()
	assert.Equal(s.t, status, page.Status, page.Text())
	for _, text := range texts {
		assert.Contains(s.t, page.Text(), text)
	}
}

func (s site) refuses(page rig.Page, status int, refusal string) {
	s.t.Helper()
	s.shows(page, status)
	assert.Equal(s.t, refusal, page.Refusal())
}

func (s site) slash(user, line, answer string) slacksim.Message {
	s.t.Helper()
	m := s.Slash(user, line)
	require.Contains(s.t, m.PlainText(), answer)
	return m
}

func (s site) ticket(user string) string {
	s.t.Helper()
	return rig.Leads(s.slash(user, "link", "within ten minutes"), "Sign in to link")
}

var linkCode = regexp.MustCompile(`\b[A-Z2-7]{4}-[A-Z2-7]{4}\b`)

func (s site) code(b *rig.Browser, ticket string) string {
	s.t.Helper()
	page := b.Post(ticket)
	code := linkCode.FindString(page.Text())
	require.NotEmpty(s.t, code, page.Text())
	return code
}

// join signs in and links an account.
func (s site) join(user string, l rig.Login) *rig.Browser {
	s.t.Helper()
	b := s.SignIn(l)
	s.slash(user, "link "+strings.ToLower(s.code(b, s.ticket(user))), "now linked")
	return b
}
