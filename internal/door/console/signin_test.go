package console_test

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/door/console"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

func TestTheConsoleIsOffUntilConfigured(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	for _, path := range []string{"", "sign-in", "static/frame.css"} {
		response, err := http.Get(r.Bot.URL + "/console/" + path)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, http.StatusNotFound, response.StatusCode, path)
	}
	assert.Contains(t, r.Slash(newcomer, "link").PlainText(), "not set up here")
}

func TestSigningInOverHTTPS(t *testing.T) {
	t.Parallel()
	s := stoppedSite(t, true)
	s.Start()
	b := s.Browser()
	s.shows(b.Get(s.URL), 401, "Sign in")
	wall := b.Get("history")
	s.shows(wall, 401, "Sign in")
	assert.Contains(t, wall.HTML, "next=%2Fconsole%2Fhistory")
	assert.Equal(t, "DENY", wall.Header.Get("X-Frame-Options"))
	assert.Regexp(t, `^default-src 'none';.*frame-ancestors 'none'`, wall.Header.Get("Content-Security-Policy"))
	assert.NotContains(t, wall.Header.Get("Content-Security-Policy"), "script")

	b.Client.CheckRedirect = stay
	s.Next(rig.As("lead1"))
	begun := b.Get("sign-in?next=/console/history")
	callback := b.Get(begun.Header.Get("Location")).Header.Get("Location")
	assert.Equal(t, "S256", s.Asked().Get("code_challenge_method"))
	assert.Equal(t, "openid email", s.Asked().Get("scope"))
	s.shows(s.Browser().Get(callback), 400, "did not start here")
	ended := b.Get(callback)
	assert.Equal(t, s.URL+"/console/history", ended.Header.Get("Location"))
	s.shows(b.Get(callback), 400, "finished already")

	cookies := append(begun.Header.Values("Set-Cookie"), ended.Header.Values("Set-Cookie")...)
	require.Len(t, cookies, 3)
	for _, cookie := range cookies {
		assert.Regexp(t, `^__Host-.*; Path=/;.*HttpOnly; Secure; SameSite=Lax$`, cookie)
	}
	s.shows(b.Get("history"), 200, "lead1")
}

func TestSigningInLeadsOnlyToTheConsole(t *testing.T) {
	s := newSite(t)
	for _, next := range []string{"https://example.com/", "//example.com/console/", `/console/\example.com`, "/console/../metrics", "/console/%2e%2e/metrics", "/metrics", "/console/\r\nX: y"} {
		s.Next(rig.As("lead1"))
		assert.Equal(t, s.URL+"/console/", s.Browser().Get("sign-in?next="+url.QueryEscape(next)).URL.String(), next)
	}
}

func TestWhatTheProviderSaysIsChecked(t *testing.T) {
	s := newSite(t, "    client_id:", "    domains: [example.com]\n    client_id:")
	for name, token := range map[string]map[string]any{
		"another sign-in's":  {"nonce": "other"},
		"no nonce":           {"nonce": nil},
		"another client's":   {"aud": "other"},
		"another party's":    {"azp": "other"},
		"another issuer's":   {"iss": "https://example.com"},
		"expired":            {"exp": 1},
		"no subject":         {"sub": nil},
		"unverified":         {"email_verified": false},
		"unverified, quoted": {"email_verified": "false"},
		"another domain":     {"email": "lead1@example.com.example.org"},
		"a lookalike":        {"email": "l\u0435ad1@example.com"},
		"markup":             {"email": "<b>@example.com"},
	} {
		l, b := rig.As("lead1"), s.Browser()
		l.Token = token
		assert.Equal(t, 403, b.SignIn(l).Status, name)
		assert.Equal(t, 401, b.Get("").Status, name)
	}
	l := rig.As("lead1")
	l.Token, l.Info = map[string]any{"email_verified": nil}, map[string]any{"email_verified": nil}
	s.shows(s.Browser().SignIn(l), 403, "verified address")
	l.Info = map[string]any{"sub": "other"}
	s.shows(s.Browser().SignIn(l), 403, "could not be verified")
	l.Info = nil
	s.shows(s.Browser().SignIn(l), 200, "Person lead1")

	s.Edit("    client_id:", "    assume_verified: true\n    client_id:")
	l = rig.As("lead2")
	l.Token = map[string]any{"email_verified": false}
	s.shows(s.Browser().SignIn(l), 403)
	l.Token = map[string]any{"email_verified": nil, "email": "LEAD2@Example.com"}
	s.shows(s.Browser().SignIn(l), 200, "Person lead2")
	assert.Len(t, s.Audit("signed_in"), 2)
}

func TestAProviderThatIsDownStopsOnlySignIns(t *testing.T) {
	t.Parallel()
	s := stoppedSite(t, false)
	s.SetDown(true)
	s.Start()
	s.ask(rig.Support1, raise)
	s.shows(s.Browser().Get("sign-in"), 502, "not answering")
	s.SetDown(false)
	b := s.SignIn(rig.As("lead1"))
	s.SetDown(true)
	s.shows(b.Get(""), 200, "TKT-1")
}

func TestAReloadKeepsWhatTheProviderPublished(t *testing.T) {
	t.Parallel()
	s := stoppedSite(t, false)
	s.Start()
	s.SignIn(rig.As("lead1"))
	s.SetDown(true)
	s.Edit("idle_end: 24h", "idle_end: 12h")
	s.Bot.App.Reload(s.Context())
	b := s.Browser()
	b.Client.CheckRedirect = stay
	assert.Contains(t, b.Get("sign-in").Header.Get("Location"), s.Provider.AuthorizationEndpoint())
}

func TestAWrongSecretIsNamedAndNeverLogged(t *testing.T) {
	t.Parallel()
	s := stoppedSite(t, false)
	settings := config.Console{URL: s.URL, OIDC: config.OIDC{Issuer: s.Provider.Issuer(), ClientID: s.Provider.ClientID, ClientSecret: config.Secret(s.Provider.ClientSecret)}}
	doubts, err := console.Probe(t.Context(), settings)
	require.NoError(t, err)
	assert.Len(t, doubts, 1)
	assert.Contains(t, doubts[0], "auth_time")

	s.Env["OIDC_CLIENT_SECRET"], settings.OIDC.ClientSecret = "dummy-wrong", "dummy-wrong"
	_, err = console.Probe(t.Context(), settings)
	assert.ErrorContains(t, err, "does not accept client_id and client_secret")
	s.Start()
	s.shows(s.Browser().SignIn(rig.As("lead1")), 403, "could not be verified")
	assert.Contains(t, s.Bot.Log(), mockoidc.InvalidClient)
	assert.NotContains(t, s.Bot.Log(), "dummy-wrong")
}

func TestAnonymousVisitorsCommitNothing(t *testing.T) {
	t.Parallel()
	var commits atomic.Int32
	r := rig.New(t, rig.Options{Stopped: true, AroundCommit: func(commit func() error) error { commits.Add(1); return commit() }})
	c := r.WithConsole(false)
	r.Start()
	const visits = 40 // far more than the bot's own jobs commit meanwhile
	for range visits {
		b := c.Browser()
		b.Client.CheckRedirect = stay
		address, err := url.Parse(b.Get("sign-in").Header.Get("Location"))
		require.NoError(t, err)
		assert.Equal(t, 403, b.Get("callback?code=guess&state="+address.Query().Get("state")).Status)
		assert.Equal(t, 401, b.Decide(strings.Repeat("0", 26), "approve", "").Status)
	}
	assert.Less(t, int(commits.Load()), visits/2)
}

func TestASessionOutlivesARestartButNotItsTime(t *testing.T) {
	s := newSite(t)
	b, other := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("lead1"))
	address, _ := url.Parse(s.URL)
	stolen := s.Browser()
	stolen.Client.Jar.SetCookies(address, b.Client.Jar.Cookies(address))
	s.Restart()
	s.shows(stolen.Get(""), 200)
	if !rig.OnPostgres {
		file, err := os.ReadFile(s.Dir + "/data/countersign.db")
		require.NoError(t, err)
		_, secret, _ := strings.Cut(b.Client.Jar.Cookies(address)[0].Value, ".")
		assert.False(t, strings.Contains(string(file), secret), "the store holds the secret")
	}
	s.shows(b.Post("sign-out"), 200, "You are signed out")
	s.shows(stolen.Get(""), 401)
	s.shows(other.Get(""), 200)
	s.SignIn(rig.As("lead1")).Post("sign-out", "everywhere", "yes")
	s.shows(other.Get(""), 401)

	b = s.SignIn(rig.As("lead1"))
	s.Clock.Advance(11 * time.Hour)
	s.shows(b.Get(""), 200)
	s.Clock.Advance(time.Hour)
	s.shows(b.Get(""), 401)
}

func TestFormsAreCheckedBeforeTheyAreRead(t *testing.T) {
	s := newSite(t)
	thread, id := s.ask(rig.Support1, raise)
	b, other := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("lead1"))
	path, form := "requests/"+id+"/decide", "choice=approve&csrf="+b.CSRF
	for _, c := range []struct {
		status              int
		body, header, value string
	}{
		{403, "choice=approve", "", ""},
		{403, "choice=approve&csrf=" + other.CSRF, "", ""},
		{403, form, "Sec-Fetch-Site", "same-site"},
		{403, form, "Origin", "https://example.com"},
		{415, form, "Content-Type", "text/plain"},
		{413, form + "&reason=" + strings.Repeat("x", 140000), "", ""},
		{400, form + "&reason=%zz", "", ""},
		{400, form + "&choice=deny", "", ""},
		{422, "choice=maybe&csrf=" + b.CSRF, "", ""},
		{422, form + "&reason=%ff", "", ""},
	} {
		request := b.Request(http.MethodPost, path, c.body)
		if c.header != "" {
			request.Header.Set(c.header, c.value)
		}
		assert.Equal(t, c.status, b.Do(request).Status, "%.80s %s", c.body, c.value)
	}
	wrong := b.Get(path + "?" + form)
	s.shows(wrong, 405)
	assert.Equal(t, "POST", wrong.Header.Get("Allow"))
	s.shows(b.Get("nowhere"), 404)
	s.shows(b.Get("static/..%2fpages%2fframe.html"), 404)
	s.shows(b.Get("history?before=%00"), 400)
	s.shows(b.Get("link/%00%ff-x"), 409)
	assert.NotContains(t, b.Get("requests/"+id+"?done").Text(), "is recorded")
	thread.Wait(rig.Card, "Waiting")
	assert.Empty(t, s.Audit("decision"))
}

func TestAFloodOfSignInsIsTurnedAwayAndStopsNoStepUp(t *testing.T) {
	s := newSite(t, rule, "{by: [leads], sign_in: 5m}")
	_, id := s.ask(rig.Support1, raise)
	lead, stranger := s.SignIn(rig.As("lead1")), s.Browser()
	stranger.Client.CheckRedirect = stay
	guess := func() rig.Page {
		provider, err := url.Parse(stranger.Get("sign-in").Header.Get("Location"))
		require.NoError(t, err)
		return stranger.Get("callback?code=guess&state=" + url.QueryEscape(provider.Query().Get("state")))
	}
	tries, page := 1, guess()
	for ; page.Status == http.StatusForbidden && tries < 5000; tries++ {
		page = guess()
	}
	s.shows(page, http.StatusTooManyRequests, "Too many sign-ins")
	assert.GreaterOrEqual(t, tries, 300)
	s.shows(lead.StepUp(id, rig.As("lead1")), 200, "not approved until you confirm")

	s.Clock.Advance(time.Minute)
	s.shows(s.SignIn(rig.As("lead2")).Get("history"), 200, "lead2")
}
