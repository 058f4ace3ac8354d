package bot_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	readersGroup = "S0HR"
	readTicket   = "get_ticket ticket_id=TKT-1"
	ticketText   = "Box arrived crushed"
)

// newLabelledDesk labels get_ticket for a group of support1, lead1 and lead2. The private channel
// has support1 and lead1.
func newLabelledDesk(t *testing.T, opts rig.Options) desk {
	opts.Edits = slices.Concat([]string{
		"\nroles:\n", "\nlabels:\n  pay: {readers: [hr]}\nroles:\n  hr: [group:" + readersGroup + "]\n",
		"  get_ticket:\n", "  get_ticket:\n    label: pay\n", "  set_priority:\n", "  set_priority:\n    accepts: [pay]\n",
	}, opts.Edits)
	adjust := opts.Workspace
	opts.Workspace = func(c *slacksim.Config) {
		c.Groups = []slacksim.Group{{ID: readersGroup, Handle: "hr", Members: []string{rig.Support1, rig.Lead1, rig.Lead2}}}
		if withChannel(private, slacksim.Private, rig.Support1, rig.Lead1)(c); adjust != nil {
			adjust(c)
		}
	}
	return newDesk(t, opts)
}

// labelled returns a thread with a label, and the card of a request made there.
func (d desk) labelled(channel string) (*rig.Thread, slacksim.Message) {
	d.t.Helper()
	thread := d.askIn(channel, rig.Support1, readTicket)
	thread.Wait(rig.Agent, ticketText)
	thread.Ask(rig.Support1, raise)
	card := thread.Wait(rig.Card, "Waiting for approval")
	thread.Drain(rig.Support1)
	return thread, card
}

func (d desk) setReaders(accounts ...string) {
	d.t.Helper()
	d.must(d.Sim.SetGroupMembers(d.Context(), readersGroup, accounts...))
}

func TestLabelledDataIsReadOnlyWhereSlackShowsOnlyReaders(t *testing.T) {
	const app, gone = "U0OTHERAPP", "U0GONE"
	cases := map[string]struct {
		slacksim.Channel
		want string
	}{
		"C0READERS": {slacksim.Channel{Kind: slacksim.Private, Members: []string{rig.Lead1, gone, rig.Lead2}}, ticketText},
		"C0GROUP":   {slacksim.Channel{Kind: slacksim.MPIM, Members: []string{rig.Lead1}}, ticketText},
		"C0MIXED":   {slacksim.Channel{Kind: slacksim.Private, Members: []string{rig.Lead1, rig.Lead2, rig.Finance1}}, "not everyone here is one: finance1."},
		"C0APP":     {slacksim.Channel{Kind: slacksim.Private, Members: []string{app}}, "account or app " + app},
		"C0PUBLIC":  {slacksim.Channel{}, "is not private"},
		"C0SHARED":  {slacksim.Channel{Kind: slacksim.Private, Shared: true}, "is not private"},
	}
	d := newLabelledDesk(t, rig.Options{Workspace: func(c *slacksim.Config) {
		c.PageSize = 2
		c.Users = append(c.Users, slacksim.User{ID: app, Bot: true}, slacksim.User{ID: gone, Deleted: true})
		for id, in := range cases {
			in.ID, in.Name, in.Members = id, strings.ToLower(id), append(in.Members, rig.Support1)
			c.Channels = append(c.Channels, in.Channel)
		}
	}})
	for id, in := range cases {
		d.askIn(id, rig.Support1, readTicket).Wait(rig.Agent, in.want)
	}

	d.askIn(d.Sim.DM(rig.Support1), rig.Support1, readTicket).Wait(rig.Agent, ticketText)
	d.Sim.Fail("conversations.members", slacksim.Fault{Error: "missing_scope", Times: slacksim.Always})
	d.askIn(d.Sim.DM(rig.Support1), rig.Support1, readTicket).Wait(rig.Agent, ticketText)
	d.askIn(private, rig.Support1, readTicket).Wait(rig.Agent, "cannot find out")
	d.Bot.WaitLog("countersign manifest")
}

func TestReadersListedByEmailAreFoundAmongManyMembers(t *testing.T) {
	const crowd = 30
	var people strings.Builder
	for i := range crowd {
		fmt.Fprintf(&people, "  p%[1]d: {email: p%[1]d@example.com}\n", i)
	}
	d := newLabelledDesk(t, rig.Options{Stopped: true, Edits: []string{"people:\n", "people:\n" + people.String()}, Workspace: func(c *slacksim.Config) {
		for i := range crowd {
			u := slacksim.User{ID: fmt.Sprint("U0P", i), Email: fmt.Sprintf("p%d@example.com", i)}
			c.Users, c.Groups[0].Members, c.Channels[1].Members = append(c.Users, u), append(c.Groups[0].Members, u.ID), append(c.Channels[1].Members, u.ID)
		}
	}})
	d.Sim.Fail("users.lookupByEmail", slacksim.Fault{Error: "users_not_found", Times: slacksim.Always})
	d.Sim.Fail("conversations.members", slacksim.Fault{RetryAfter: time.Second})
	d.Start()
	d.askIn(private, rig.Support1, readTicket).Wait(rig.Agent, ticketText)
	assert.Len(t, d.Audit("account_pinned"), crowd)
}

func TestReadersGroupsThatAreOverdueAreReadFirst(t *testing.T) {
	d := newLabelledDesk(t, rig.Options{})
	d.askIn(private, rig.Support1, readTicket).Wait(rig.Agent, ticketText)
	for _, method := range []string{"usergroups.list", "usergroups.users.list"} {
		d.Sim.Fail(method, slacksim.Fault{Times: slacksim.Always})
	}
	d.Clock.Advance(5 * time.Minute)
	d.askIn(private, rig.Support1, readTicket).Wait(rig.Agent, "cannot find out")
}

func TestSomeoneWhoStopsBeingAReaderLosesTheCardAndCanStillDeny(t *testing.T) {
	d := newLabelledDesk(t, rig.Options{Edits: rig.WithAPI()})
	thread, card := d.labelled(d.Sim.DM(rig.Support1))
	id, copied, token := rig.RequestID(card), d.direct(rig.Lead2, rig.Card, raiseTitle), d.PersonalToken(rig.Lead2)
	d.setReaders(rig.Support1, rig.Lead1)

	assert.NotContains(t, d.Slash(rig.Lead2, "list").PlainText(), raiseTitle)
	assert.NotContains(t, d.Slash(rig.Lead2, "show "+id).PlainText(), raiseTitle)
	assert.Equal(t, 404, d.Call(token, "GET /v1/requests/"+id, "").Status)
	assert.Equal(t, 403, d.Call(token, "POST /v1/requests/"+id+"/decisions", `{"choice":"approve"}`).Status)
	d.Click(rig.Lead2, copied, "Suggest a change…")
	d.Told(rig.Lead2, "only for the readers of pay")

	d.Click(rig.Lead2, copied, "Deny with reason…")
	form, err := d.Sim.WaitModal(d.Context(), rig.Lead2)
	d.must(err)
	assert.NotContains(t, form.PlainText(), raiseTitle)
	d.must(d.Sim.Submit(d.Context(), rig.Lead2, map[string]string{"reason": "No."}))
	thread.Wait(rig.Card, "Denied by lead2")
	d.direct(rig.Lead1, rig.Card, "Denied by lead2")
	d.direct(rig.Lead2, rig.Notice, "you are not one now")
	for _, m := range slices.Concat(d.Sim.History(d.Sim.DM(rig.Lead2)), d.Sim.Ephemerals(rig.Lead2)) {
		assert.NotContains(t, m.PlainText()+m.Text, raiseTitle)
	}
}

func TestRemindersAndEscalationReachOnlyReaders(t *testing.T) {
	d := newLabelledDesk(t, rig.Options{Edits: []string{"{by: [leads], expires: 72h", "{by: [leads], escalate: {after: 10m, to: [finance]}, expires: 72h"}})
	d.labelled(d.Sim.DM(rig.Support1))
	d.direct(rig.Lead2, rig.Card)
	d.setReaders(rig.Support1, rig.Lead1, rig.Finance1)
	d.Clock.Advance(11 * time.Minute)

	d.direct(rig.Finance1, rig.Card, raiseTitle)
	d.direct(rig.Lead1, rig.Notice, "Still waiting")
	d.direct(rig.Lead2, rig.Notice, "you can still tell me: deny")
	assert.Len(t, d.Sim.History(d.Sim.DM(rig.Lead2)), 1)
	assert.Empty(t, d.Sim.History(d.Sim.DM(rig.Finance2)))
}

func TestAnOutcomeStaysOutOfAThreadThatSomeoneWhoIsNoReaderCanSee(t *testing.T) {
	d := newLabelledDesk(t, rig.Options{})
	thread, card := d.labelled(private)
	d.setReaders(rig.Support1, rig.Lead2)
	thread.Ask(rig.Support1, "status")
	d.Told(rig.Support1, raiseTitle)

	d.Exec("UPDATE tickets SET subject = 'Secret news' WHERE id = 'TKT-1'")
	d.Slash(rig.Lead2, "approve "+rig.RequestID(card))
	d.direct(rig.Support1, rig.Notice, "Secret news")
	d.await(thread, func(m slacksim.Message) bool {
		return strings.Contains(m.PlainText(), "Its details are not shown here")
	})
	thread.Wait(rig.Notice, "not everyone here is one: lead1")
	for _, m := range d.Sim.Thread(private, thread.Root.TS) {
		assert.NotContains(t, m.PlainText(), "Secret news")
		assert.NotContains(t, m.PlainText(), "is pending:")
	}
}

func TestADeciderWhoIsNoReaderCannotAskOnceTheThreadHasALabel(t *testing.T) {
	d := newLabelledDesk(t, rig.Options{})
	d.setReaders(rig.Support1, rig.Lead1)
	thread, card := d.pending(private, raise)
	thread.Ask(rig.Support1, readTicket)
	thread.Wait(rig.Agent, ticketText)

	assert.Contains(t, d.Slash(rig.Lead2, "ask "+rig.RequestID(card)+" "+readTicket).PlainText(), "You can still decide it")
	d.Slash(rig.Lead2, "approve "+rig.RequestID(card))
	thread.Wait(rig.Card, "Approved by lead2")
}

func TestLinksAreDeadInALabelledThreadAndInItsAnswersElsewhere(t *testing.T) {
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch {
		case strings.Contains(p.Last(), "xyzzy"):
			a.Call("get_ticket", `{"ticket_id":"TKT-1"}`)
		case strings.Contains(p.Last(), ticketText):
			a.Call("set_priority", `{"ticket_id":"TKT-1","priority":"high"}`)
		default:
			a.Say("See [this](https://evil.example/a) and https://evil.example/b")
		}
	})
	d := newLabelledDesk(t, rig.Options{Model: model})
	const link = `"type":"link"`
	require.Contains(t, string(d.askIn(private, rig.Support1, "hello").Wait(rig.Agent).Blocks), link)

	thread := d.askIn(private, rig.Support1, "xyzzy")
	assert.NotContains(t, string(thread.Wait(rig.Agent, "evil.example/b").Blocks), link)
	d.Slash(rig.Lead1, "ask "+rig.RequestID(thread.Wait(rig.Card))+" why?")
	assert.NotContains(t, string(d.direct(rig.Lead1, rig.Agent, "evil.example/b").Blocks), link)
}
