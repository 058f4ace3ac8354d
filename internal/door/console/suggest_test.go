package console_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

const inAmount = `name="value.amount_cents" value="([^"]*)"`

func suggest(b *rig.Browser, id, amount string) rig.Page {
	return b.Post("requests/"+id+"/decide", "choice", "suggest", "reason", "only the part", "value.ticket_id", "TKT-3", "value.amount_cents", amount)
}

func TestASuggestedAmountIsAcceptedAndCountsAsAnApproval(t *testing.T) {
	s := newSite(t, "admins:", "auditors: [finance]\nadmins:", "{by: [finance]}", "{by: [finance], sign_in: 5m}")
	thread, id := s.ask(rig.Support1, "refund ticket_id=TKT-3 amount_cents=44000")
	finance, asker := s.SignIn(rig.As("finance1")), s.SignIn(rig.As("support1"))
	page := finance.Get("requests/" + id)
	assert.Equal(t, "440.00", s.found(page, inAmount))
	s.shows(page, 200, "150 means $150.00", "only if you sign in again first")

	s.refuses(suggest(asker, id, "x"), 403, "own_request")
	s.refuses(suggest(s.SignIn(rig.As("lead1")), id, "x"), 404, "no_such_request")
	for typed, why := range map[string]string{"3,50": "an amount such as", "35000": "could mean $", `"><b>`: "an amount such as", "440": "the same as those on the card", "0": "amount_cents"} {
		page = suggest(finance, id, typed)
		s.refuses(page, 422, "bad_values")
		s.shows(page, 422, why, "only the part")
		assert.Equal(t, typed, s.found(page, inAmount))
		assert.Contains(t, page.HTML, `<details id="suggest" open>`)
	}

	signIn := finance.Post("requests/"+id+"/step-up", "choice", "suggest", "reason", "", "value.amount_cents", "350")
	s.Next(rig.As("finance1"))
	assert.Equal(t, "350", s.found(finance.Get(strings.TrimPrefix(signIn.Header.Get("Refresh"), "0; url=")), inAmount))
	for _, page := range tapTwice(finance, func(b *rig.Browser) rig.Page { return suggest(b, id, "350") }) {
		s.shows(page, 200, "a requester can now accept", "$440.00 → $350.00", "finance1 denied it and suggested a change")
		assert.Empty(t, offered(page))
	}
	s.shows(asker.Get("history"), 200, "change suggested")
	page = asker.Get("requests/" + id)
	s.shows(page, 200, "$440.00 → $350.00")
	assert.Equal(t, []string{"accept"}, offered(page))
	for _, page = range tapTwice(asker, func(b *rig.Browser) rig.Page { return b.Post("requests/"+id+"/decide", "choice", "accept") }) {
		s.shows(page, 200, "You have proposed")
	}
	thread.Wait(rig.Card, "Applied")
	assert.Equal(t, "35000", s.Value("SELECT sum(amount_cents) FROM refunds"))

	next := s.found(page, `requests/(\w+)">Open the request with the accepted values`)
	s.shows(asker.Get("requests/"+next), 200, "finance1 suggested these values", "support1 asked for it, by accepting", "that this replaces")
	s.finds(finance, "event=approved", "counted what finance1 suggested on request "+id+" as their approval of the refund request "+next)
	s.finds(finance, "event=accepted", "support1 accepted")
	s.shows(finance.Get("audit?event=suggested"), 200, `"amount_cents":35000`, "$350.00")
	s.shows(finance.Get("requests/"+id+"/shown"), 200, "finance1 suggested a change")
	s.shows(finance.Get("requests/"+next+"/shown"), 200, "carried over")
	assert.EqualValues(t, 1, s.Bot.Metric(`countersign_decision_seconds_count{choice="suggest"}`))
	assert.Zero(t, s.Bot.Metric(`countersign_decision_seconds_count{choice="approve"}`))
}

func TestAnUndoThatIsSentTwiceProposesOnce(t *testing.T) {
	s := newSite(t, "  set_priority:\n", "  set_priority:\n    undo: {action: set_priority, within: 1h, args: {ticket_id: args.ticket_id, priority: facts.ticket.priority}}\n")
	thread, id := s.ask(rig.Support1, raise)
	lead1, lead2 := s.SignIn(rig.As("lead1")), s.SignIn(rig.As("lead2"))
	lead1.Decide(id, "approve", "")
	thread.Wait(rig.Card, "Applied")
	const inRevision, toUndo = `name="revision" value="(\d+)"`, `requests/(\w+)">Open the request to undo this`
	revision := s.found(lead1.Get("requests/"+id), inRevision)
	undo := func(b *rig.Browser) rig.Page {
		return b.Post("requests/"+id+"/decide", "choice", "undo", "revision", revision)
	}
	pages := tapTwice(lead1, undo)
	first := s.found(pages[0], toUndo)
	for _, page := range pages {
		s.shows(page, 200, "You have proposed request "+first)
	}
	s.refuses(undo(lead2), 409, "not_offered")
	s.refuses(lead1.Decide(first, "approve", ""), 403, "own_request")
	s.shows(lead2.Decide(first, "deny", ""), 200, "lead1 asked for it, to undo", "that this undoes")

	reload := undo(lead1)
	assert.Equal(t, []string{"undo"}, offered(reload), "the old form proposes nothing")
	revision = s.found(reload, inRevision)
	lead2.Decide(s.found(undo(lead1), toUndo), "approve", "")
	s.Bot.WaitMetric(`countersign_outcomes_total{action="set_priority",outcome="applied"}`, 2)
	assert.Equal(t, "low", s.Priority("TKT-1"))
	s.shows(lead1.Get("history"), 200, "undone")
}

func TestASuggestionKeepsItsCurrencyAndWhatWasNotEdited(t *testing.T) {
	s := newSite(t, "      amount_cents: {", "      currency: {enum: [usd, jpy]}\n      note: {type: string}\n      amount_cents: {", `.args.amount_cents "USD"`, ".args.amount_cents .args.currency")
	_, id := s.ask(rig.Support1, "refund ticket_id=TKT-3 amount_cents=44000 currency=usd note=a\u200bb")
	finance := s.SignIn(rig.As("finance1"))
	s.shows(finance.Get("requests/"+id), 200, "hidden characters", "Leave this empty to keep it")
	inCurrency := func(code string) rig.Page {
		return finance.Post("requests/"+id+"/decide", "choice", "suggest", "reason", "", "value.currency", code, "value.note", "", "value.amount_cents", "350")
	}
	page := inCurrency("jpy")
	s.shows(page, 422, "cannot change the currency")
	assert.Contains(t, page.HTML, `<option value="jpy" selected>`)
	s.shows(inCurrency("usd"), 200, "a requester can now accept")
	assert.JSONEq(t, `{"ticket_id":"TKT-3","amount_cents":35000,"currency":"usd","note":"a\u200bb"}`, string(s.Audit("decision")[0].Arguments))
}
