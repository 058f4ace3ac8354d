package console_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

var withStepUp = []string{rule, "{by: [leads], sign_in: 5m}"}

func TestAClickLeadsToTheConsoleAndASignInCountsOnce(t *testing.T) {
	s := newSite(t, withStepUp...)
	thread, id := s.ask(rig.Support1, raise)
	_, other := s.ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=medium")
	card, address := thread.Wait(rig.Card), s.URL+"/console/requests/"+id
	assert.Equal(t, address, rig.Leads(card, "Sign in to approve"))
	s.Click(rig.Lead1, card, "Approve")
	assert.Equal(t, address, rig.Leads(s.Told(rig.Lead1, "has not counted"), "Sign in to approve"))
	assert.Equal(t, address, rig.Leads(s.slash(rig.Lead2, "approve "+id, "has not counted"), "Sign in to approve"))

	lead1 := rig.As("lead1")
	b := s.SignIn(lead1)
	assert.Equal(t, []string{"deny", "suggest", "ask"}, offered(b.Get(address)))
	s.refuses(b.Decide(id, "approve", ""), 403, "sign_in_required")
	s.shows(b.StepUp(id, lead1), 200, "not approved until you confirm")
	assert.Equal(t, "login", s.Asked().Get("prompt"))
	assert.Equal(t, "0", s.Asked().Get("max_age"))
	assert.Equal(t, "low", s.Priority("TKT-1"))
	s.refuses(b.Decide(other, "approve", ""), 403, "sign_in_required")
	s.refuses(s.SignIn(lead1).Decide(id, "approve", ""), 403, "sign_in_required")

	s.Restart()
	s.shows(b.Decide(id, "approve", ""), 200, "after a fresh sign-in")
	assert.Empty(t, rig.Leads(thread.Wait(rig.Card, "Applied"), "Sign in to approve"))
	s.refuses(b.Decide(other, "approve", ""), 403, "sign_in_required")
	assert.Len(t, s.Audit("stepped_up"), 1)
}

func TestWhatIsNoFreshSignIn(t *testing.T) {
	s := newSite(t, withStepUp...)
	_, id := s.ask(rig.Support1, raise)
	_, other := s.ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=medium")
	b := s.SignIn(rig.As("lead1"))
	at := func(time any) rig.Login {
		l := rig.As("lead1")
		l.Token = map[string]any{"auth_time": time}
		return l
	}
	for why, l := range map[string]rig.Login{
		"someone else":       rig.As("lead2"),
		"did not say when":   at(nil),
		"an earlier sign-in": at(s.Clock.Now().Add(-time.Minute).Unix()),
		"in the future":      at(s.Clock.Now().Add(time.Hour).Unix()),
	} {
		s.shows(b.StepUp(id, l), 403, why)
		s.refuses(b.Decide(id, "approve", ""), 403, "sign_in_required")
	}
	s.shows(b.Get("account"), 200, "Person lead1")

	once := at(s.Clock.Now().Add(10 * time.Second).Unix())
	s.shows(b.StepUp(id, once), 200)
	s.shows(b.StepUp(other, once), 403, "an earlier sign-in")

	s.Clock.Advance(time.Minute)
	s.shows(b.StepUp(id, rig.As("lead1")), 200)
	s.Clock.Advance(6 * time.Minute)
	late := b.Decide(id, "approve", "")
	s.refuses(late, 403, "sign_in_required")
	s.shows(late, 403, "Sign in again to approve")

	// The answer to an earlier step-up proves nothing for a later one.
	first, leads := strings.CutPrefix(b.Post("requests/"+id+"/step-up").Header.Get("Refresh"), "0; url=")
	require.True(t, leads)
	b.Post("requests/" + other + "/step-up")
	s.Next(rig.As("lead1"))
	assert.GreaterOrEqual(t, b.Get(first).Status, 400)
	s.refuses(b.Decide(other, "approve", ""), 403, "sign_in_required")

	s.refuses(s.SignIn(rig.As("support1")).Post("requests/"+id+"/step-up"), 403, "own_request")
	assert.Len(t, s.Audit("step_up_refused"), 5)
	assert.Empty(t, s.Audit("decision"))
}
