package console_test

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

var (
	withAuditors = []string{"admins:", "auditors: [finance]\nadmins:"}
	summary      = regexp.MustCompile(`(?s)<summary>(.*?)</summary>`)
	inlineTags   = strings.NewReplacer("</bdi>", "", "</strong>", "")
)

// rows returns what each row of a search says before it is opened.
func rows(page rig.Page) (said []string) {
	for _, match := range summary.FindAllStringSubmatch(page.HTML, -1) {
		said = append(said, rig.Page{HTML: inlineTags.Replace(match[1])}.Text())
	}
	return said
}

func (s site) finds(b *rig.Browser, query string, want ...string) {
	s.t.Helper()
	found := rows(b.Get("audit?" + query))
	if assert.Len(s.t, found, len(want), query) {
		for i := range want {
			assert.Contains(s.t, found[i], want[i], query)
		}
	}
}

func TestAuditRowsSayWhoDidWhatAndCanBeFound(t *testing.T) {
	s := newSite(t, withAuditors...)
	thread, id := s.ask(rig.Support1, raise)
	s.Click(newcomer, thread.Wait(rig.Card), "Approve")
	s.Told(newcomer, "cannot decide anything")
	s.Ask(second, raise)
	s.Told(second, "send /countersign link")
	lead, auditor := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("finance1"))
	lead.Decide(id, "approve", "")
	thread.Wait(rig.Card, "Applied")
	_, other := s.ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=low")
	lead.Decide(other, "deny", `=HYPERLINK("x")`)

	outsider := "refused The unknown account " + newcomer + " tried to approve the set_priority request " + id + ", and was refused. The account is not in the directory."
	s.finds(auditor, "event=refused", second+" sent the bot a message, and was refused", outsider)
	s.finds(auditor, "person="+newcomer, outsider)
	s.finds(auditor, "event=decision", "denied lead1 denied the set_priority request "+other, "approved lead1 approved the set_priority request "+id)
	s.finds(auditor, "event=approved", "Asked by support1")
	for _, label := range []string{"support1", "Support1", rig.Support1, "support1@example.com", "SUPPORT1@example.com"} {
		s.finds(auditor, "event=proposed&person="+label, other, id)
	}
	s.finds(auditor, "event=proposed&person="+rig.Support2)

	page := auditor.Get("audit?action=set_priority")
	for _, markup := range []string{`"tag yes">approved`, `"tag no">denied`, `"tag refusal">refused`, `<option value="set_priority" selected>`, `<option value="refund">`, `<option value="stale">`, `<option value="lead2">`} {
		assert.Contains(t, page.HTML, markup)
	}

	address := regexp.MustCompile(`href="/console/([^"]+)">CSV`).FindStringSubmatch(auditor.Get("audit?event=decision&person=" + rig.Lead1).HTML)
	require.NotNil(t, address)
	file := auditor.Get(strings.ReplaceAll(address[1], "&amp;", "&"))
	assert.Regexp(t, `^attachment; filename="countersign-audit-[\d-]+\.csv"$`, file.Header.Get("Content-Disposition"))
	cells, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(file.HTML, "\ufeff"))).ReadAll()
	require.NoError(t, err)
	require.Len(t, cells, 3)
	assert.Contains(t, cells[2], `'=HYPERLINK("x")`)
	assert.Equal(t, 2, strings.Count(auditor.Get("audit/export?format=jsonl&event=refused").HTML, `{"seq":`))

	empty := auditor.Get("audit/export?format=jsonl&person=" + url.QueryEscape("\"\r\nX: y"))
	assert.Empty(t, empty.HTML)
	assert.Regexp(t, `^attachment; filename="countersign-audit-[\d-]+\.jsonl"$`, empty.Header.Get("Content-Disposition"))
	s.shows(auditor.Get("audit/export?format=xls"), 400, "is not a format")
	s.shows(auditor.Get("audit/export?since=soon"), 400, "neither a date")
	s.shows(lead.Get("audit/export"), 403)
	s.shows(s.Browser().Get("audit/export"), 401)
}

func TestALinkedPersonIsFollowedOnceListedByName(t *testing.T) {
	s := newSite(t, append(withAuditors, byGroups...)...)
	kim := s.join(newcomer, rig.As("kim", "support", "leads"))
	_, asked := s.ask(newcomer, raise)
	_, decided := s.ask(rig.Support1, "set_priority ticket_id=TKT-1 priority=medium")
	kim.Decide(decided, "deny", "")
	s.Edit("\npeople:\n", "\npeople:\n  kim: {slack: "+newcomer+", email: kim@example.com}\n", "oidc:leads, ", "")

	history := kim.Get("history")
	s.shows(history, 200, "Your account: kim ")
	assert.Contains(t, history.HTML, asked)
	assert.Contains(t, history.HTML, decided)
	s.shows(kim.Get("requests/"+decided), 200)
	auditor := s.SignIn(rig.As("finance1"))
	for _, label := range []string{"kim", "kim@example.com", newcomer} {
		s.finds(auditor, "event=proposed&person="+label, asked)
		s.finds(auditor, "event=decision&person="+label, "kim@example.com denied")
	}

	// A tie widens a search, and shows nobody another's requests.
	s.SignIn(rig.Login{Subject: "id-finance2", Email: "finance2@example.com"})
	tied := s.SignIn(rig.Login{Subject: "id-finance2", Email: "kim@example.com"})
	s.shows(tied.Get("history"), 200, "not asked for or decided anything")
}

func TestRefusedSignInsAreAuditedWithinBounds(t *testing.T) {
	s := newSite(t, append(withAuditors, "    client_id:", "    domains: [example.com]\n    client_id:")...)
	auditor, stranger := s.SignIn(rig.As("finance1")), s.Browser()
	stranger.Client.CheckRedirect = stay
	answer := func(query string) {
		provider, err := url.Parse(stranger.Get("sign-in").Header.Get("Location"))
		require.NoError(t, err)
		s.shows(stranger.Get("callback?"+query+"&state="+url.QueryEscape(provider.Query().Get("state"))), 403)
	}
	for i := range 3 {
		answer(fmt.Sprintf("error=planted%d&error_description=planted", i))
		answer(fmt.Sprintf("code=planted%d", i))
		s.shows(s.Browser().SignIn(rig.Login{Subject: "planted", Email: "Eve@example.org"}), 403)
	}
	s.finds(auditor, "event=refused", "eve@example.org tried to sign in, and was refused", "could not be verified", "An unidentified visitor tried to sign in")
	s.finds(auditor, "person=EVE@example.org", "Only a verified address at example.com")

	s.Clock.Advance(time.Hour)
	answer("error=planted")
	log := auditor.Get("audit/export?format=jsonl").HTML
	assert.Contains(t, log, `"unrecorded":6`)
	assert.NotContains(t, log, "planted")
}
