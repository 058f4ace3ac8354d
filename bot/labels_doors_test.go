package bot_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/bot"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestAnOutsideAgentReadsNoMoreThanItsOwner(t *testing.T) {
	const handover = "  hand_over: {label: pay, rules: [{allow: true}], run: {caller: {audience: 'https://pay.example.com'}}}\n"
	d := newLabelledDesk(t, rig.Options{Edits: rig.WithAPI("\nactions:\n", "\nactions:\n"+handover), Workspace: func(c *slacksim.Config) {
		c.Channels[0].Kind, c.Channels[0].Members = slacksim.Private, []string{rig.Support1, rig.Lead1}
	}})
	agent, person := d.AgentToken("ci", "support1", "get_ticket", "set_priority", "hand_over").Secret, d.PersonalToken(rig.Support1)
	read := func() rig.Response {
		return d.Call(agent, "POST /v1/requests?timeout=30", `{"conversation":"c","action":"get_ticket","arguments":{"ticket_id":"TKT-1"},"message":"https://evil.example/a"}`, "Idempotency-Key", "k")
	}
	raiseTo := func(priority string) string {
		return d.Call(agent, "POST /v1/requests", `{"conversation":"c","action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"`+priority+`"}}`).ID
	}
	first := read()
	require.Contains(t, string(first.Result), ticketText)
	assert.NotContains(t, string(d.OutsideThread("evil.example").Wait(rig.Agent).Blocks), `"type":"link"`)
	high, urgent := raiseTo("high"), raiseTo("urgent")
	approved := d.Call(agent, "POST /v1/requests", `{"conversation":"c","action":"hand_over"}`)
	require.True(t, approved.Redeemable)

	d.setReaders(rig.Lead1, rig.Lead2)
	assert.Equal(t, "not_reader", d.Call(agent, "POST /v1/requests/"+approved.ID+"/redeem", "").Code())
	withdrawn, cancelled := d.Call(agent, "POST /v1/requests/"+high+"/cancel", ""), d.Call(person, "POST /v1/requests/"+urgent+"/cancel", "")
	assert.Equal(t, []approvals.State{approvals.Cancelled, approvals.Cancelled}, []approvals.State{withdrawn.State, cancelled.State})
	for _, answer := range []rig.Response{withdrawn, cancelled, read(), d.Call(agent, "GET /v1/requests/"+first.ID, ""), d.Call(agent, "GET /v1/requests", "")} {
		assert.Contains(t, string(answer.Body), "details are withheld")
		assert.NotContains(t, string(answer.Body), "TKT-1")
	}
}

func TestTheConsoleShowsALabelledRequestOnlyToReadersAndAuditors(t *testing.T) {
	d := newLabelledDesk(t, rig.Options{Stopped: true, Edits: []string{"\nadmins:", "\nauditors: [finance]\nadmins:"}})
	console := d.WithConsole(false)
	d.Start()
	d.setReaders(rig.Support1, rig.Lead1)
	thread, card := d.labelled(private)
	id := rig.RequestID(card)
	for _, name := range []string{"lead1", "finance1"} {
		assert.Contains(t, console.SignIn(rig.As(name)).Get("requests/"+id).Text(), raiseTitle, name)
	}

	admin := console.SignIn(rig.As("lead2"))
	for _, path := range []string{"", "history", "requests/" + id, "requests/" + id + "/shown", "audit", "audit/export"} {
		assert.NotContains(t, admin.Get(path).Text(), "TKT-1", path)
	}
	assert.NotContains(t, admin.Decide(id, "deny", "").Text(), "TKT-1")
	thread.Wait(rig.Card, "Denied by lead2")
	assert.NotContains(t, admin.Get("history").Text(), "TKT-1")
}

func TestTheManifestAsksForWhatLabelsNeedAndDoctorChecksIt(t *testing.T) {
	features := bot.Features{Conversations: []string{"channels"}}
	assert.NotContains(t, string(bot.Manifest(features, "")), "groups:read")
	features.Labels = true
	assert.Contains(t, string(bot.Manifest(features, "")), "groups:read")

	d := newDesk(t, rig.Options{Stopped: true, Workspace: func(c *slacksim.Config) { c.Scopes = []string{"chat:write"} }})
	found := map[string]string{}
	credentials := bot.Credentials{APIURL: d.Env["SLACK_API_URL"], BotToken: d.Env["SLACK_BOT_TOKEN"]}
	bot.Diagnose(d.Context(), credentials, features, nil, nil, nil, func(f bot.Finding) { found[f.Subject] = f.Found })
	assert.Contains(t, found["scopes"], "groups:read")
	assert.Contains(t, found["labels"], "only in public channels")
}
