package bot_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestTheMarkFollowsTheTitleOnEverySurface(t *testing.T) {
	const arguments = `{"ticket_id":"TKT-1","priority":"high","note":"Half of the jars"}`
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		switch {
		case strings.Contains(p.Last(), "xyzzy"):
			a.Call("get_ticket", `{"ticket_id":"TKT-1"}`)
		case !strings.Contains(p.Last(), ticketText):
		case strings.Contains(p.Text(), "xyzzy steps"):
			a.Call("countersign_plan", `{"items":[{"steps":[{"action":"set_priority","arguments":`+arguments+`},
				{"action":"set_priority","arguments":{"ticket_id":"TKT-2","priority":"high"}}]}]}`)
		case strings.Contains(p.Text(), "xyzzy plan"):
			a.Call("countersign_plan", `{"items":[{"steps":[{"action":"set_priority","arguments":`+arguments+`}]}]}`)
		default:
			a.Call("set_priority", arguments)
		}
	})
	d := newDesk(t, rig.Options{Model: model, Stopped: true, Edits: rig.WithAPI()})
	console := d.WithConsole(false)
	d.Start()
	token, browser := d.PersonalToken(rig.Lead1), console.SignIn(rig.As("lead1"))
	for _, words := range []string{"xyzzy TKT-1 high", "xyzzy plan TKT-1 high"} {
		card := d.askIn(d.Sim.DM(rig.Support1), rig.Support1, words).Wait(rig.Card)
		id := rig.RequestID(card)
		d.Click(rig.Lead1, d.Slash(rig.Lead1, "show "+id), "Review")
		modal, err := d.Sim.WaitModal(d.Context(), rig.Lead1)
		d.must(err)
		d.Sim.CloseModal(rig.Lead1)
		for surface, text := range map[string]string{
			"card": card.PlainText(), "copy": d.direct(rig.Lead2, rig.Card, id).PlainText(), "modal": modal.PlainText(),
			"show": d.Slash(rig.Lead1, "show "+id).PlainText(), "console": browser.Get("requests/" + id).Text(),
			"API and terminal": d.Call(token, "GET /v1/requests/"+id, "").Card,
		} {
			assert.Regexp(t, "priority of TKT-1\\s+⚠ Warning:? `?note`? was not typed by support1. It comes from the text of get_ticket.", text, surface)
		}
	}

	card := d.Ask(rig.Support1, "xyzzy steps TKT-1 TKT-2 high").Wait(rig.Card, "Not typed by a requester: item 1", "comes from the text of get_ticket")
	for _, text := range []string{browser.Get("requests/" + rig.RequestID(card)).Text(), d.Call(token, "GET /v1/requests/"+rig.RequestID(card), "").Card} {
		assert.Equal(t, 1, strings.Count(text, "was not typed by support1"), "the step has its own mark")
	}
}

func TestAnAddressCountsAsTypedOnlyIfItsSenderSawIt(t *testing.T) {
	values := make(chan string, 1)
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if strings.Contains(p.Last(), "The origin is") {
			a.Say(p.Last())
		} else {
			a.Call("set_priority", `{"ticket_id":"TKT-1","priority":"high","note":"`+<-values+`"}`)
		}
	})
	d := newDesk(t, rig.Options{Model: model, Edits: []string{"      - when: facts.ticket == null\n",
		"      - {when: origin.note == 'typed', deny: The origin is evidence.}\n      - {when: origin.note != 'typed', deny: The origin is weak.}\n      - when: facts.ticket == null\n"}})
	for _, c := range []struct{ sent, value, want string }{
		{"<https://a.example/x>", "https://a.example/x", "evidence"},
		{"<https://a.example/x|a.example/x>", "https://a.example/x", "evidence"},
		{"<mailto:kim@a.example|kim@a.example>", "kim@a.example", "evidence"},
		{"<https://a.example/x|the page>, for kim@a.example", "kim@a.example", "evidence"},
		{"<https://a.example/x|the page>", "https://a.example/x", "weak"},
		{"<mailto:eve@b.example|kim@a.example>", "mailto:eve@b.example", "weak"},
		{"<https://a.example.b.example/x|a.example…>", "https://a.example.b.example/x", "weak"},
		{"<https://a.example/x?to=eve&amp;y|a.example/x...>", "https://a.example/x?to=eve&y", "weak"},
		{"<https://a.example%2F@b.example|a.example/@b.example>", "https://a.example%2F@b.example", "weak"},
		{"<http://a.example|https://a.example>", "http://a.example", "weak"},
		{"<https://a.example/|a…> <https://a.example/eve@b.example|a…>", "eve@b.example", "weak"},
		{"~no <https://a.example/~eve@b.example|a…>", "eve@b.example", "weak"},
		{"<!date^1^{date}|eve@b.example>", "eve@b.example", "weak"},
	} {
		values <- c.value
		answer := d.Ask(rig.Support1, c.sent).Wait(rig.Agent)
		assert.Contains(t, answer.PlainText(), "The origin is "+c.want, c.sent)
	}
}
