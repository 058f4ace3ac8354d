package console_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func siteAt(t *testing.T, kind rig.ProviderKind, edits ...string) site {
	t.Parallel()
	s := stoppedSite(t, false, edits...)
	s.ActAs(kind)
	s.Start()
	return s
}

func withToken(name string, token map[string]any) rig.Login {
	l := rig.As(name)
	l.Token = token
	return l
}

// slowStepUp lets time pass between the password and the return to the console.
func (s site) slowStepUp(b *rig.Browser, id string, l rig.Login, wait time.Duration) rig.Page {
	s.t.Helper()
	address, leads := strings.CutPrefix(b.Post("requests/"+id+"/step-up").Header.Get("Refresh"), "0; url=")
	require.True(s.t, leads)
	s.Next(l)
	s.Clock.Advance(wait)
	return b.Get(address)
}

func TestStepUpAtEntraWhoseTokenExpiresAtOnce(t *testing.T) {
	s := siteAt(t, rig.Entra, withStepUp...)
	thread, id := s.ask(rig.Support1, raise)
	b := s.SignIn(rig.As("lead1"))

	earlier := s.Clock.Now().Add(-time.Minute).Unix()
	s.shows(b.StepUp(id, withToken("lead1", map[string]any{"auth_time": earlier, "exp": earlier})), 403, "an earlier sign-in")
	s.shows(s.slowStepUp(b, id, rig.As("lead2"), time.Second), 403, "someone else")
	s.shows(s.slowStepUp(b, id, rig.As("lead1"), 6*time.Minute), 200, "Sign in again to approve")
	s.refuses(b.Decide(id, "approve", ""), 403, "sign_in_required")

	s.shows(s.slowStepUp(b, id, rig.As("lead1"), 40*time.Second), 200, "not approved until you confirm")
	s.shows(b.Decide(id, "approve", ""), 200, "after a fresh sign-in")
	thread.Wait(rig.Card, "Applied")
	assert.Len(t, s.Audit("signed_in"), 3, "the expired token of an earlier sign-in renews nothing")
}

func TestEveryOtherExpiredTokenIsRefused(t *testing.T) {
	s := newSite(t, withStepUp...)
	_, id := s.ask(rig.Support1, raise)
	b := s.SignIn(rig.As("lead1"))
	in := func(d time.Duration) int64 { return s.Clock.Now().Add(d).Unix() }

	plain := withToken("lead1", map[string]any{"auth_time": in(-time.Second), "exp": in(-time.Second)})
	s.shows(s.Browser().SignIn(plain), 403, "could not be verified")
	for name, token := range map[string]func() map[string]any{
		"it had a life, which is over": func() map[string]any { return map[string]any{"exp": in(time.Minute)} },
		"it expired before":            func() map[string]any { return map[string]any{"exp": in(-time.Minute)} },
		"no expiry":                    func() map[string]any { return map[string]any{"exp": nil} },
		"no times at all":              func() map[string]any { return map[string]any{"exp": nil, "auth_time": nil} },
		"not valid yet":                func() map[string]any { return map[string]any{"exp": in(0), "nbf": in(time.Hour)} },
		"another client's":             func() map[string]any { return map[string]any{"exp": in(0), "aud": "other"} },
		"another sign-in's":            func() map[string]any { return map[string]any{"exp": in(0), "nonce": "other"} },
	} {
		assert.Contains(t, s.slowStepUp(b, id, withToken("lead1", token()), 2*time.Minute).Text(), "could not be verified", name)
	}
	s.refuses(b.Decide(id, "approve", ""), 403, "sign_in_required")
}

func TestEntraVerifiesAnAddressWithAClaimOfItsOwn(t *testing.T) {
	s := siteAt(t, rig.Entra)
	for _, flag := range []any{nil, false, "0"} {
		s.shows(s.Browser().SignIn(withToken("lead1", map[string]any{"xms_edov": flag})), 403, "no verified e-mail address")
	}
	s.shows(s.Browser().SignIn(withToken("lead1", map[string]any{"email_verified": false})), 403, "no verified e-mail address")
	s.shows(s.Browser().SignIn(rig.As("lead1")), 200, "Person lead1")
	s.shows(s.Browser().SignIn(withToken("finance1", map[string]any{"xms_edov": "1"})), 200, "Person finance1")

	s.Edit("    client_id:", "    assume_verified: true\n    client_id:")
	s.shows(s.Browser().SignIn(withToken("lead2", map[string]any{"xms_edov": false})), 403, "no verified e-mail address")
	assert.Contains(t, s.Bot.Log(), "assume_verified does not apply")
	s.shows(s.Browser().SignIn(withToken("lead2", map[string]any{"xms_edov": nil})), 200, "Person lead2")
}

func TestSomeoneInTooManyGroupsForEntraIsTold(t *testing.T) {
	s := siteAt(t, rig.Entra, byGroups...)
	const told = "because you are in too many"
	many := rig.As("finance1", "leads")
	assert.Regexp(t, "Roles finance leads", s.Browser().SignIn(many).Text())
	assert.NotContains(t, s.Browser().SignIn(rig.As("finance2")).Text(), told, "someone in no group")

	for i := range 200 {
		many.Groups = append(many.Groups, fmt.Sprint("group", i))
	}
	page := s.Browser().SignIn(many)
	s.shows(page, 200, told)
	assert.NotContains(t, page.Text(), "leads")
	assert.Contains(t, s.Bot.Log(), "left out someone's groups")
}

func TestAtGoogleOnlyTheCompanysOwnAccountsAreInItsDomains(t *testing.T) {
	s := siteAt(t, rig.Google, "    client_id:", "    domains: [example.com, example.org, gmail.com]\n    client_id:")
	for _, hd := range []any{nil, "", "example.net", "example.com.example.net", true} {
		b := s.Browser()
		s.shows(b.SignIn(withToken("lead1", map[string]any{"hd": hd})), 403, "is not managed by example.com")
		s.shows(b.Get(""), 401)
	}
	assert.Contains(t, s.Bot.Log(), `"hd":"example.net"`, "an admin can see what to add to domains")
	s.shows(s.Browser().SignIn(withToken("lead1", map[string]any{"email": "lead1@example.net"})), 403, "Only a verified address at")
	s.shows(s.Browser().SignIn(rig.As("lead1")), 200, "Person lead1")
	s.shows(s.Browser().SignIn(withToken("lead2", map[string]any{"hd": "example.org"})), 200, "Person lead2")
	s.shows(s.Browser().SignIn(withToken("kim", map[string]any{"hd": nil, "email": "kim@gmail.com"})), 200, "kim@gmail.com")

	// An earlier sign-in does not help an account that has left the company.
	s.shows(s.Browser().SignIn(withToken("lead1", map[string]any{"hd": nil})), 403, "is not managed by")
}

func TestWhatOktaLeavesOutOfItsTokenIsReadFromTheUserInfo(t *testing.T) {
	s := siteAt(t, rig.Okta, byGroups...)
	s.shows(s.Browser().SignIn(rig.As("finance1", "leads")), 200, "Person finance1", "Roles finance leads")
	unverified := rig.As("finance2", "leads")
	unverified.Info = map[string]any{"email_verified": false}
	s.shows(s.Browser().SignIn(unverified), 403, "no verified e-mail address")
}
