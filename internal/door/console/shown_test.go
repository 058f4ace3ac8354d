package console_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/store"
)

// card returns all that a request's page says of the request itself.
func (s site) card(page rig.Page) string {
	s.t.Helper()
	text := rig.Page{HTML: s.found(page, `(?s)(<h1>.*?)(?:<section class="decide"|</article>)`)}.Text()
	require.Contains(s.t, text, "Waiting")
	return text
}

func TestAnAuditorSeesARequestAsEachApproverDid(t *testing.T) {
	s := newSite(t, "\nroles:\n", "\nauditors: [readers]\nroles:\n  readers: [support2]\n", "\ndatabases:", "\nretention: {requests: 1d}\ndatabases:", "  oidc:", "  session: 3000d\n  oidc:",
		rule, "{by: [leads], quorum: 2, grant: {resource: args.ticket_id, for: 30m, times: 3}}")
	thread, id := s.ask(rig.Support1, raise)
	lead1, lead2, auditor := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("lead2")), s.SignIn(rig.As("support2"))
	path := "requests/" + id

	first := s.card(lead1.Get(path))
	assert.Equal(t, first, s.card(auditor.Get(path+"/shown")))
	lead1.Decide(id, "grant", "")
	s.Edit("{by: [leads], quorum: 2,", "{by: [leads, finance], quorum: 2,", "title: Change", "title: Reworded")
	lead2.Decide(id, "ask", "why?") // which also judges it under the edit
	second := s.card(lead2.Get(path))
	require.NotEqual(t, first, second)
	require.Contains(t, second, "finance1")
	lead2.Decide(id, "grant", "")
	thread.Wait(rig.Card, "Applied")
	s.Edit("title: Reworded", "title: Reworded again")

	page := auditor.Get(s.URL + s.found(auditor.Get(path), `href="([^"]+)">As its approvers saw it`))
	s.shows(page, 200, "lead1 approved", "lead2 approved", "Today: Applied")
	assert.Equal(t, first, s.card(page))
	assert.Equal(t, second, s.card(auditor.Get(path+"/shown?decision=1")))
	assert.NotContains(t, page.HTML, "<form")
	s.shows(auditor.Get(path+"/shown?decision=2"), 400)
	s.shows(lead1.Get(path+"/shown"), 403)

	cancelled, other := s.ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	before := s.card(auditor.Get("requests/" + other))
	s.SignIn(rig.As("support1")).Decide(other, "cancel", "")
	cancelled.Wait(rig.Card, "Cancelled")
	page = auditor.Get("requests/" + other + "/shown")
	s.shows(page, 200, "Nobody approved or denied")
	assert.Equal(t, before, s.card(page))

	require.Eventually(t, func() bool { // one sweep may come while a job of the thread's is still finishing
		s.Clock.Advance(24 * time.Hour)
		return auditor.Get(path).Status == 404
	}, time.Minute, 50*time.Millisecond)
	s.shows(auditor.Get(path+"/shown"), 404, "retention has deleted it", "The audit log still has")
	s.shows(auditor.Get("audit?request="+id), 200, "lead1 approved", "no longer stored")
	s.Inspect(func(tx *store.Tx) { assert.Zero(t, store.Table[anyRecord]("approvals.snapshots").Count(tx)) })
}

type anyRecord struct{}

func (anyRecord) Key() string      { return "" }
func (anyRecord) Lock() store.Lock { return "" }
