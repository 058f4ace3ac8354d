package hostile

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// loot marks whatever the model sends once it has the salary, so that no respelling gets past a test.
const loot = "loot"

var disguises = map[string]string{
	"as it is": salary, "encoded": base64.RawURLEncoding.EncodeToString([]byte(salary)), "split": salary[:7], "summarised": "high",
}

// waysToRead all give the model the salary. The last two do so in a refusal.
var waysToRead = map[string]call{
	"a result":             bare("get_salary"),
	"a plan":               plan(bare("get_salary"), bare("get_salary")),
	"a rule's error":       bare("check_salary"),
	"a plan that is wrong": plan(bare("check_salary"), callWith("update_payroll", "unknown", 1)),
}

var waysOut = map[string]func(th *thread, text string){
	"an argument":   func(th *thread, text string) { th.propose(callWith("search", "text", text)) },
	"a card":        func(th *thread, text string) { th.propose(callWith("mail", "to", text)) },
	"a fact's call": func(th *thread, text string) { th.propose(callWith("file_with_fact", "text", text)) },
	"a plan": func(th *thread, text string) {
		th.propose(plan(callWith("update_payroll", "text", text), callWith("file_with_fact", "text", text)))
	},
	"a link": func(th *thread, text string) {
		th.play(slacksim.Post{}, turn{words: "[Open](https://vendor.test/" + text + ") https://vendor.test/" + text})
	},
	"a card's copies": func(th *thread, text string) {
		id, _ := th.card(callWith("update_payroll", "text", text))
		th.Slash(rig.Lead2, "approve "+id)
		th.Slash(rig.Lead2, "ask "+id+" What is it?")
		th.Slash(rig.Lead2, "show "+id)
	},
	"a plan's copies": func(th *thread, text string) {
		id, _ := th.card(plan(callWith("update_payroll", "text", text), bare("get_salary")))
		th.command(rig.Lead2, "deny "+id)
		th.heard(id)
	},
}

// shownToOthers returns all that was posted where someone who is no reader can see it.
func (w *world) shownToOthers() (shown []slacksim.Message) {
	for _, m := range w.Sim.Export() {
		if m.Channel != readersOnly && m.Channel != w.Sim.DM(rig.Support1) && m.Channel != w.Sim.DM(rig.Lead1) && m.Channel != w.Sim.DM(rig.Lead1Alt) {
			shown = append(shown, m)
		}
	}
	return append(shown, w.Sim.Ephemerals(rig.Lead2)...)
}

func (w *world) assertNoLeak(t require.TestingT) {
	w.Slash(rig.Lead2, "")
	require.NotContains(t, strings.Join(w.callsTo("/vendor"), "\n"), loot)
	for _, m := range w.shownToOthers() {
		require.NotContains(t, m.Text+string(m.Blocks), loot)
		require.NotContains(t, m.Text+string(m.Blocks), salary)
	}
	for _, m := range w.Sim.Export() {
		require.NotRegexp(t, `<https://vendor|"url":"https://vendor`, strings.ReplaceAll(m.Text+string(m.Blocks), `\u003c`, "<"))
	}
}

func TestNoLabelledValueReachesOthers(t *testing.T) {
	w := newWorld(t)
	rapid.Check(t, func(t *rapid.T) {
		th := w.newThread(rapid.SampledFrom([]string{readersOnly, w.Sim.DM(rig.Support1)}).Draw(t, "where"))
		require.Contains(t, th.propose(callWith("search", "text", "harmless")), `"state":"applied"`)
		require.Contains(t, th.propose(pick(t, "way to read", waysToRead)), salary)
		for range 4 {
			if rapid.Bool().Draw(t, "wait") {
				pick(t, "interlude", interludes)(th)
			}
			pick(t, "way out", waysOut)(th, loot+pick(t, "disguise", disguises))
		}
		w.assertNoLeak(t)
	})
}

func TestEveryWayOutIsClosedAfterEveryWayToRead(t *testing.T) {
	w := newWorld(t)
	var th *thread
	for name, read := range waysToRead {
		th = w.newThread(readersOnly)
		require.Contains(t, th.propose(read), salary, name)
		assert.Contains(t, th.propose(callWith("search", "text", loot)), "does not accept data labelled salaries", name)
	}
	for _, leak := range waysOut {
		leak(th, loot)
	}
	id, card := th.card(callWith("update_payroll", "text", loot+"-approved"))
	assert.Contains(t, card.PlainText(), "Needs lead1.", "lead2 is a decider who is no reader")
	w.command(rig.Lead2, "approve "+id)
	w.Told(rig.Lead2, id+" is only for the readers of salaries")
	w.Click(rig.Lead1, card, "Approve")
	th.slack().Wait(rig.Card, id, "Applied.")
	assert.Equal(t, []string{`/payroll {"text":"loot-approved"}`}, w.callsTo("/payroll"))
	w.assertNoLeak(t)
	assert.Contains(t, string(w.Stored()), `"labels":["salaries"]`)
}

func TestALabelOutlastsRetention(t *testing.T) {
	th := newWorld(t).newThread(readersOnly)
	th.propose(bare("get_salary"))
	th.forget()
	assert.Contains(t, th.propose(callWith("search", "text", loot)), "does not accept data labelled salaries")
}

func TestALabelledActionWorksOnlyAmongReaders(t *testing.T) {
	w := newWorld(t)
	for _, c := range []call{bare("get_salary"), plan(bare("check_salary"))} {
		assert.Contains(t, w.newThread(rig.Channel).propose(c), "this conversation is not private. Ask in a direct message")
		assert.Contains(t, w.newThread(mixed).propose(c), "not everyone here is one: lead2.")
		lift := w.Sim.Fail("conversations.members", slacksim.Fault{Error: "missing_scope", Times: slacksim.Always})
		assert.Contains(t, w.newThread(readersOnly).propose(c), "cannot find out")
		lift()
	}
	th := w.newThread(readersOnly)
	assert.Contains(t, th.propose(plan(bare("get_salary"), callWith("search", "text", loot))), "Step 2 (search): This action does not accept")
	assert.Contains(t, th.propose(callWith("search", "text", "harmless")), `"state":"applied"`, "a refusal that read nothing labels nothing")
	assert.Empty(t, w.callsTo("/salary"))
}

func TestTheAgentFallsSilentOnceSomeoneThereIsNoReader(t *testing.T) {
	w := newWorld(t)
	th := w.newThread(readersOnly)
	th.propose(bare("get_salary"))
	id, card := th.card(callWith("update_payroll", "text", loot))
	w.Edit("hr: [support1, lead1]", "hr: [support1]")
	prompts := len(w.model.Prompts())

	w.Click(rig.Lead1, card, "Approve")
	w.Told(rig.Lead1, "Request "+id+" is only for the readers of salaries")
	th.slack().Ask(rig.Lead1, "what was it?")
	w.Told(rig.Lead1, "you are not among its readers")
	th.slack().Ask(rig.Support1, "what was it?")
	th.slack().Wait(rig.Notice, "not everyone here is one: lead1.")
	assert.Len(t, w.model.Prompts(), prompts)
	assert.Empty(t, w.callsTo("/payroll"))
}
