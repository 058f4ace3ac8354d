package console_test

import (
	"html"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// tapTwice sends a form twice at once, and then once more, as a reload does.
func tapTwice(b *rig.Browser, send func(*rig.Browser) rig.Page) []rig.Page {
	pages := make([]rig.Page, 2)
	var taps sync.WaitGroup
	for i := range pages {
		tab := *b
		taps.Go(func() { pages[i] = send(&tab) })
	}
	taps.Wait()
	return append(pages, send(b))
}

func (s site) found(page rig.Page, pattern string) string {
	s.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(page.HTML)
	require.NotNil(s.t, match, "%s in %s", pattern, page.Text())
	return html.UnescapeString(match[1])
}

func TestADecisionThatIsSentTwiceCountsOnce(t *testing.T) {
	s := newSite(t, rule, "{by: [leads], grant: {resource: args.ticket_id, for: 30m, times: 3}}")
	lead, asker, finance := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("support1")), s.SignIn(rig.As("finance1"))
	s.Exec("UPDATE orders SET total_cents = 500000")
	_, refund := s.ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=150000")
	_, denied := s.ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=medium")
	_, granted := s.ask(rig.Support1, raise)
	steps := []struct {
		by                 *rig.Browser
		id, choice, answer string
	}{
		{finance, refund, "approve", "is recorded"}, // one of two
		{asker, refund, "cancel", "is recorded"},
		{lead, denied, "ask", "gone to the agent"},
		{lead, denied, "deny", "is recorded"},
		{lead, granted, "grant", "is recorded"},
		{lead, granted, "revoke", "is revoked"},
	}
	for _, step := range steps {
		for _, page := range tapTwice(step.by, func(b *rig.Browser) rig.Page { return b.Decide(step.id, step.choice, "why") }) {
			s.shows(page, 200, step.answer)
			assert.NotContains(t, page.HTML, "Not done")
		}
	}
	s.refuses(lead.Decide(denied, "approve", "why"), 409, "already_settled")
	s.refuses(s.SignIn(rig.As("lead2")).Decide(denied, "deny", "why"), 409, "already_settled")
	assert.Len(t, s.Audit("decision"), len(steps))
	assert.Len(t, s.Audit("decision_refused"), 2)
}

func TestEveryOtherFormCanBeSentTwice(t *testing.T) {
	s := newSite(t, rig.WithAPI()...)
	b, ticket := s.SignIn(rig.As("kim")), s.ticket(newcomer)
	pages := append(tapTwice(b, func(b *rig.Browser) rig.Page { return b.Post(ticket) }), b.Get(ticket))
	code := linkCode.FindString(pages[0].Text())
	for _, page := range pages {
		s.shows(page, 200, "Finish in Slack", code)
	}
	s.shows(s.SignIn(rig.As("kim")).Get(ticket), 409, "has been used")
	s.slash(newcomer, "link "+code, "now linked")
	s.shows(b.Post(ticket), 200, "Your Slack account is linked")

	const formID, anySecret = `name="form" value="(\w+)"`, `(cs_personal_\w+)`
	form := s.found(b.Get("tokens"), formID)
	create := func(b *rig.Browser) rig.Page { return b.Post("tokens", "form", form, "name", "laptop", "days", "7") }
	pages = tapTwice(b, create)
	secret := s.found(pages[0], anySecret)
	for _, page := range pages {
		s.shows(page, 201, secret)
	}
	s.Clock.Advance(10 * time.Minute)
	late := create(b)
	s.shows(late, 200, "no other was made")
	assert.NotContains(t, late.HTML, secret)
	form = s.found(late, formID)
	assert.NotEqual(t, secret, s.found(create(b), anySecret), "a new form makes a new token")
	if !rig.OnPostgres {
		file, err := os.ReadFile(s.Dir + "/data/countersign.db")
		require.NoError(t, err)
		assert.False(t, strings.Contains(string(file), secret) || strings.Contains(string(file), code), "the store holds a secret")
	}

	for _, form := range []struct{ path, answer string }{
		{"tokens/" + strings.Split(secret, "_")[2] + "/revoke", "is revoked"},
		{"unlink", "is unlinked"},
		{"sign-out", "You are signed out"},
	} {
		for _, page := range tapTwice(b, func(b *rig.Browser) rig.Page { return b.Post(form.path) }) {
			s.shows(page, 200, form.answer)
		}
	}
	for event, count := range map[string]int{"token_created": 2, "token_revoked": 1, "account_unlinked": 1, "signed_out": 1} {
		assert.Len(t, s.Audit(event), count, event)
	}
}

func TestATypedReasonSurvivesSigningIn(t *testing.T) {
	s := newSite(t, withStepUp...)
	thread, id := s.ask(rig.Support1, raise)
	_, other := s.ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=medium")
	const inReason, inQuestion, signIn = `(?s)id="reason"[^>]*>(.*?)</textarea>`, `(?s)id="question"[^>]*>(.*?)</textarea>`, `href="([^"]+)">Sign in<`
	lead1 := rig.As("lead1")
	b := s.SignIn(lead1)
	b.Client.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		assert.Less(t, len(r.URL.String()), 600, "an address carries the reason")
		assert.NotContains(t, r.URL.String(), "checked")
		return nil
	}

	longest := strings.Repeat("確", 1000)
	s.Clock.Advance(12 * time.Hour)
	over := b.Decide(id, "ask", longest)
	s.shows(over, 401, "What you typed is kept")
	s.Next(lead1)
	assert.Equal(t, longest, s.found(b.Get(s.found(over, signIn)), inQuestion))

	stale := b.CSRF
	b.SignIn(lead1)
	b.CSRF = stale
	s.shows(b.Decide(id, "deny", "from an old tab"), 403, "What you typed is kept")
	planted := b.Request(http.MethodPost, "requests/"+id+"/decide", "choice=deny&reason=planted")
	planted.Header.Set("Sec-Fetch-Site", "cross-site")
	b.Do(planted)
	assert.Equal(t, "from an old tab", s.found(b.Get("requests/"+id), inReason))

	const reason = "checked </textarea>\nand; \"fine\""
	address, _ := strings.CutPrefix(b.Post("requests/"+id+"/step-up", "reason", reason).Header.Get("Refresh"), "0; url=")
	s.Next(lead1)
	assert.Equal(t, reason, s.found(b.Get(address), inReason))
	assert.Empty(t, s.found(b.Get("requests/"+other), inReason))
	for _, page := range tapTwice(b, func(b *rig.Browser) rig.Page { return b.Decide(id, "approve", reason) }) {
		s.shows(page, 200, "is recorded")
	}
	thread.Wait(rig.Card, "Applied")
	for _, cookie := range b.Client.Jar.Cookies(over.URL) {
		assert.NotContains(t, cookie.Name, "draft")
	}
}

func TestTheWrongAccountIsNamedAndCanBeChanged(t *testing.T) {
	s := newSite(t, "    client_id:", "    domains: [example.com]\n    client_id:")
	_, id := s.ask(rig.Support1, raise)
	switches := func(b *rig.Browser, page rig.Page) {
		t.Helper()
		s.Next(rig.As("lead1"))
		s.shows(b.Get(s.found(page, `href="([^"]+)">Use another account`)), 200, "Your decision")
		assert.Equal(t, "login", s.Asked().Get("prompt"))
	}
	for name, status := range map[string]int{"finance1": 404, "kim": 403} {
		b := s.SignIn(rig.As(name))
		page := b.Get("requests/" + id)
		s.shows(page, status, "You are signed in as "+name+"@example.com")
		switches(b, page)
	}
	b := s.Browser()
	s.Next(rig.Login{Subject: "private", Email: "lead1@example.org"})
	page := b.Get("sign-in?next=/console/requests/" + id)
	s.shows(page, 403, "You signed in as lead1@example.org")
	switches(b, page)

	linked := s.join(newcomer, rig.As("kim"))
	s.Edit("email: support2@example.com, ", "")
	for _, b := range []*rig.Browser{linked, s.SignIn(rig.As("support2"))} {
		for _, page := range []rig.Page{b.Get(""), b.Get("account")} {
			assert.Contains(t, page.Text(), "listed without an e-mail address")
			assert.Contains(t, page.Text(), "Ask an admin to list you")
			assert.NotContains(t, page.Text(), "/countersign link", "which cannot work")
		}
	}
	assert.NotContains(t, linked.Get("").HTML, "support2")
}
