package console_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestSomeoneUnlistedJoinsAndIsAsked(t *testing.T) {
	s := newSite(t, "leads: [lead1, lead2]", "leads: [oidc:leads]")
	s.Ask(newcomer, raise)
	s.Told(newcomer, "send /countersign link")
	kim := rig.As("kim", "leads", "chess club")
	b := s.SignIn(kim)
	assert.Equal(t, "openid email groups", s.Asked().Get("scope"))
	s.shows(b.Get(""), 403, "does not know you yet", "/countersign link")
	s.Ask(rig.Support1, raise).Wait(rig.Agent, "nobody")

	b = s.join(newcomer, kim)
	s.shows(b.Get("account"), 200, "Person kim@example.com", "Roles leads", newcomer)
	thread, _ := s.ask(rig.Support1, raise)
	s.Click(newcomer, thread.Wait(rig.Card, "Needs @stranger"), "Approve")
	thread.Wait(rig.Card, "Applied")

	thread, id := s.ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=low")
	s.shows(b.Post("unlink"), 200, "is unlinked", "nobody yet")
	s.refuses(b.Decide(id, "approve", ""), 403, "unknown_person")
	s.Click(newcomer, thread.Wait(rig.Card), "Approve")
	s.Told(newcomer, "cannot decide anything")
	assert.Len(t, s.Audit("account_linked"), 1)
	assert.Len(t, s.Audit("account_unlinked"), 1)
}

func TestAForwardedLinkCannotBeCompleted(t *testing.T) {
	s := newSite(t, byGroups...)
	victim, attacker := s.SignIn(rig.As("kim", "leads")), s.SignIn(rig.As("eve"))

	// The attacker's link, opened by the victim, who does all that the page says.
	ticket := s.ticket(second)
	s.shows(victim.Get(ticket), 200, second, "Did someone send you here?")
	code := s.code(victim, ticket)
	s.slash(newcomer, "link "+code, "no link under way")
	s.shows(attacker.Post(ticket), 409, "has been used")
	s.slash(second, "link AAAA-AAAA", "try again")
	s.slash(second, "link BBBB-BBBB", "try again")
	s.slash(second, "link CCCC-CCCC", "last try")
	s.slash(second, "link "+code, "no link under way")

	// The attacker's code, sent by the victim, with and without a link of their own.
	code = s.code(attacker, s.ticket(second))
	s.slash(newcomer, "link "+code, "no link under way")
	s.ticket(newcomer)
	s.slash(newcomer, "link "+code, "not the code")

	// The victim's link, opened by the attacker.
	s.slash(second, "link "+s.code(attacker, s.ticket(newcomer)), "not the code")
	assert.Empty(t, s.Audit("account_linked"))
}

func TestALinkIsBriefAndForUnlistedMembers(t *testing.T) {
	s := newSite(t)
	s.slash(guest, "link", "full member")
	s.slash(rig.Lead1, "link", "already in Countersign's directory")
	s.slash(rig.Lead1, "unlink", "No Slack account is linked")
	b := s.SignIn(rig.As("kim"))
	replaced, ticket := s.ticket(newcomer), s.ticket(newcomer)
	s.shows(b.Get(replaced), 409)
	code := s.code(b, ticket)
	s.Clock.Advance(10 * time.Minute)
	s.slash(newcomer, "link "+code, "only for ten minutes")

	code = s.code(b, s.ticket(newcomer))
	s.slash(newcomer, "link "+code, "now linked to kim@example.com")
	s.slash(newcomer, "unlink", "is unlinked")
	s.slash(newcomer, "link "+code, "no link under way")

	s.join(newcomer, rig.As("kim"))
	require.NoError(t, s.Sim.Deactivate(s.Context(), newcomer))
	s.shows(b.Get(""), 403, "deactivated")
	s.shows(b.Post("unlink"), 409, "only an admin")
	s.shows(b.Post(s.ticket(second)), 409, "only an admin")
}

func TestAListedRequesterStaysOnePerson(t *testing.T) {
	s := newSite(t, byGroups...)
	_, id := s.ask(rig.Support1, raise)
	l := rig.As("support1", "leads")
	b := s.SignIn(l)
	s.refuses(b.Decide(id, "approve", ""), 403, "own_request")
	s.shows(b.Post(s.ticket(second)), 409, "Only an admin can add another")

	for _, email := range []string{"new@example.com", "lead2@example.com"} {
		l.Email = email
		s.refuses(s.SignIn(l).Decide(id, "approve", ""), 403, "own_request")
	}
	s.shows(s.Browser().SignIn(rig.Login{Subject: "other", Email: "support1@example.com"}), 403, "already signed in with your e-mail address")

	// Under an address that was never seen, they are nobody, and cannot link their account.
	_, id = s.ask(rig.Support2, raise)
	b = s.SignIn(rig.As("renamed", "leads"))
	s.refuses(b.Decide(id, "approve", ""), 403, "unknown_person")
	s.slash(rig.Support2, "link", "already in")

	// Listed without an address, they could be any sign-in.
	s.Edit("email: support2@example.com, ", "")
	s.shows(s.SignIn(rig.As("support2", "leads")).Post(s.ticket(second)), 409, "has no e-mail address")
	assert.Empty(t, s.Audit("decision"))
}

func TestAnUnlistedRequesterStaysOnePerson(t *testing.T) {
	s := newSite(t, byGroups...)
	kim := rig.As("kim", "support", "leads")
	b := s.join(newcomer, kim)
	_, id := s.ask(newcomer, raise)
	s.refuses(b.Decide(id, "approve", ""), 403, "own_request")
	s.shows(b.Post(s.ticket(second)), 409, "already linked another")

	s.slash(newcomer, "unlink", "is unlinked")
	s.join(second, kim)
	s.slash(second, "approve "+id, "nobody may decide their own")

	// Listed later, under a new name, a new address and another account.
	kim.Email = "kim.lee@example.com"
	b = s.SignIn(kim)
	s.Edit("\npeople:\n", "\npeople:\n  lee: {slack: "+guest+", email: kim.lee@example.com}\n", "lead1, lead2]\n  finance", "lee, lead2]\n  finance")
	s.slash(guest, "approve "+id, "nobody may decide their own")
	s.refuses(b.Decide(id, "approve", ""), 403, "own_request")
	assert.Empty(t, s.Audit("decision"))
}
