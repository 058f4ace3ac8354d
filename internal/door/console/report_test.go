package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestOnlyAdminsAndAuditorsOpenTheReport(t *testing.T) {
	s := newSite(t, withAuditors...)
	const tab = `href="/console/report"`
	s.shows(s.Browser().Get("report"), 401, "Sign in")
	s.shows(s.SignIn(rig.As("outsider")).Get("report"), 403, "does not know you")
	support, admin, auditor := s.SignIn(rig.As("support1")), s.SignIn(rig.As("lead1")), s.SignIn(rig.As("finance1"))
	s.shows(support.Get("report"), 403, "Only for admins and auditors")
	assert.NotContains(t, support.Get("").HTML, tab)
	for _, b := range []*rig.Browser{admin, auditor} {
		s.shows(b.Get("report"), 200, "There are no requests in this period.")
		assert.Contains(t, b.Get("").HTML, tab)
	}
	s.shows(admin.Get("report?period=1d"), 400, "7d, 30d, 90d or all")

	// The report gives an admin no right to the log or to a request.
	_, id := s.ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000")
	s.shows(admin.Get("report?period=all"), 200, "refund Rule 5", "1 card", "100% open (1)", "Too few cards")
	s.shows(admin.Get("audit"), 403, "Only for auditors")
	s.shows(admin.Get("requests/"+id), 404)

	s.Edit("admins: [leads]", "admins: [finance]")
	s.shows(admin.Get("report"), 403, "Only for admins and auditors")
}

func TestNamesInTheReportStayText(t *testing.T) {
	s := newSite(t, "lead1: {", `"<i>lead1": {`, "lead1, lead2]\n  leads: [lead1,", `lead2]`+"\n"+`  leads: ["<i>lead1",`,
		"- approve: "+rule, `- when: args.priority != "<b>"`+"\n        approve: "+rule)
	thread, _ := s.ask(rig.Support1, raise)
	s.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Card, "Applied")
	page := s.SignIn(rig.As("lead2")).Get("report")
	s.shows(page, 200, "<i>lead1 1 (100%)", `args.priority != "<b>"`)
	assert.NotContains(t, page.HTML, "<i>")
}
