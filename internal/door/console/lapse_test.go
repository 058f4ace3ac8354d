package console_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	day    = 24 * time.Hour
	lapsed = "have lapsed. Sign in again to renew them."
)

func (s site) directMessage(user, text string) slacksim.Message {
	s.t.Helper()
	m, err := s.Sim.WaitChannel(s.Context(), s.Sim.DM(user), rig.Is(rig.Notice, text))
	require.NoError(s.t, err)
	return m
}

func TestAWarningLeadsToASignInThatKeepsTheRole(t *testing.T) {
	s := newSite(t, byGroups...)
	s.SignIn(rig.As("finance1", "leads"))
	lapse := s.Clock.Now().Add(7 * day).UTC().Format("2 Jan at 15:04")
	s.Restart()
	s.Clock.Advance(6*day + time.Minute)
	warning := s.directMessage(rig.Finance1, "You will lose the role leads on "+lapse)

	s.Next(rig.As("finance1", "leads"))
	s.shows(s.Browser().Get(rig.Leads(warning, "Sign in")), 200, "finance1")
	s.Clock.Advance(2 * day)
	thread, _ := s.ask(rig.Support1, raise)
	s.Click(rig.Finance1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Card, "Applied")
}

func TestSomeoneWhoseGroupsHaveLapsedIsToldToSignInAgain(t *testing.T) {
	s := newSite(t, append(rig.WithAPI("admins:", "auditors: [leads]\nadmins:", "  oidc:\n", "  session: 30d\n  oidc:\n"), byGroups...)...)
	finance1 := rig.As("finance1", "leads", "support")
	b := s.SignIn(finance1)
	agent := s.AgentToken("helper", "finance1", "set_priority")
	s.Clock.Advance(8 * day)
	s.directMessage(rig.Finance1, "You had the roles leads, support")
	thread, id := s.ask(rig.Support1, raise)

	s.Ask(rig.Finance1, raise)
	assert.Equal(t, s.URL+"/console/sign-in", rig.Leads(s.Told(rig.Finance1, lapsed), "Sign in"))
	s.slash(rig.Finance1, "show "+id, lapsed)
	s.slash(rig.Finance1, "", lapsed)
	require.NoError(t, s.Sim.OpenApp(s.Context(), rig.Finance1, "home"))
	_, err := s.Sim.WaitHome(s.Context(), rig.Finance1, func(h slacksim.Home) bool { return strings.Contains(h.PlainText(), lapsed) })
	require.NoError(t, err)

	const theirs = "Their groups have lapsed, so they must sign in to the console again."
	thread.Ask(rig.Support1, "invite <@"+rig.Finance1+">")
	s.Told(rig.Support1, theirs)
	proposal := s.Call(agent.Secret, "POST /v1/requests", `{"action": "set_priority", "arguments": {"ticket_id": "TKT-1", "priority": "high"}}`)
	assert.Contains(t, string(proposal.Body), theirs)

	const banner = "Your groups have lapsed, so you no longer hold leads , support . Sign in again"
	s.shows(b.Get("audit"), 403, banner)
	page := b.Get("requests/" + id)
	s.shows(page, 404, banner)
	assert.Contains(t, page.HTML, "sign-in?next=%2Fconsole%2Frequests%2F"+id)

	// Someone who never had the role is not sent to sign in.
	s.Ask(rig.Finance2, raise)
	assert.NotContains(t, s.Told(rig.Finance2, "need the role support").PlainText(), "Sign in")

	assert.NotContains(t, b.SignIn(finance1).Text(), "have lapsed")
	s.shows(b.Decide(id, "approve", ""), 200)
	thread.Wait(rig.Card, "Applied")
}

func TestADecisionWithALapsedRoleLeadsToASignIn(t *testing.T) {
	s := newSite(t, append(rig.WithAPI(), byGroups...)...)
	finance1 := rig.As("finance1", "leads")
	s.SignIn(finance1)
	s.Clock.Advance(8 * day)
	thread, id := s.ask(rig.Support1, raise)
	card := thread.Wait(rig.Card)

	s.Click(rig.Finance1, card, "Approve")
	signIn := rig.Leads(s.Told(rig.Finance1, lapsed), "Sign in")
	assert.Equal(t, signIn, rig.Leads(s.slash(rig.Finance1, "approve "+id, lapsed), "Sign in"))
	assert.Equal(t, signIn, rig.Leads(s.slash(rig.Finance1, "resume all", lapsed), "Sign in"))
	answer := s.Call(s.PersonalToken(rig.Finance1), "POST /v1/requests/"+id+"/decisions", `{"choice": "approve"}`)
	assert.Contains(t, string(answer.Body), lapsed+" "+signIn)

	s.Click(rig.Finance2, card, "Approve")
	assert.NotContains(t, s.Told(rig.Finance2, "do not hold a role").PlainText(), "Sign in")

	s.Next(finance1)
	s.shows(s.Browser().Get(signIn), 200, "TKT-1")
	s.Click(rig.Finance1, card, "Approve")
	thread.Wait(rig.Card, "Applied")
}
