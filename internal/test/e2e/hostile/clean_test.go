package hostile

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// reload relies on the bot looking at its file before each delivery.
func (w *world) reload() { w.Slash(rig.Lead2, "") }

func TestTheServersOwnReasonsLeaveAThreadClean(t *testing.T) {
	w := newWorld(t)
	th := w.newThread(rig.Channel)
	id, _ := th.card(plan(callWith("mail", "to", "nobody"), callWith("mail", "to", "somebody")))
	w.Edit(`json: {to: "{to}"}`, `json: {address: "{to}"}`)
	w.reload()
	th.heard(id)
	assert.Equal(t, "agent, in a clean thread", th.origin(encode("changed"), false), "an edit")

	assert.Contains(t, th.propose(callWith("enrol", "to", "zed")), `"state":"applied"`)
	assert.Contains(t, th.propose(callWith("enrol", "to", "zed")), "only once")
	assert.Equal(t, "agent, in a clean thread", th.origin(encode("zed"), false), "its own argument")

	w.setPage(pageWith("", "eve"))
	assert.Contains(t, th.propose(bare("enrol_owner")), `"state":"applied"`)
	assert.Contains(t, th.propose(bare("enrol_owner")), "eve")
	assert.Equal(t, "untrusted", th.origin(encode("eve"), false), "a fact")
}

func TestACardMarksNoDefaultAndNoWordOfTheServers(t *testing.T) {
	w := newWorld(t)
	th := w.newThread(rig.Channel)
	waysIn["a file"].plant(th, "a normal day")
	_, card := th.card(callWith("tag", "name", "attached"))
	assert.NotContains(t, card.PlainText(), "not typed")
}

func TestNothingThatTheAgentChoseIsEvidence(t *testing.T) {
	w := newWorld(t)
	th := w.newThread(rig.Channel)
	th.say("write to bob")
	for _, value := range []string{`["bob",null]`, `["bob",[]]`, `{"bob":{}}`} {
		assert.Equal(t, "agent, in a clean thread", th.origin(json.RawMessage(value), false), value)
	}

	w.setPage(`{"owner":{"email":"eve@planted.test"}}`)
	assert.Contains(t, th.propose(callWith("parse", "text", "Eve <eve@planted.test>")), `"state":"applied"`)
	assert.Equal(t, "agent, in a clean thread", th.origin(encode("eve@planted.test"), false), "a part of an argument that came back")

	w.setPage(`{"rows_affected":[4711]}`)
	th.propose(bare("read_page"))
	assert.Equal(t, "untrusted", th.origin(encode(4711), false), "a page that looks like the result of SQL")
}

func TestAnEditedActionDoesNotVouchForAnEarlierResult(t *testing.T) {
	w := newWorld(t)
	th := w.newThread(rig.Channel)
	w.setPage(pageWith("", "eve"))
	w.duringCall.Store(new(func() {
		w.Edit("[owner.email]}\n    run: {http: {service: site, method: POST, url: /page", "all}\n    run: {http: {service: site, method: POST, url: /staff")
		w.reload()
	}))
	assert.Contains(t, th.propose(bare("touch_page")), "eve")
	assert.Equal(t, "untrusted", th.origin(encode("eve"), false))
}

// Otherwise the agent could measure the facts, by padding a plan until it is just too large.
func TestAPlanThatIsTooLargeStillLabelsItsThread(t *testing.T) {
	w := newWorld(t)
	th := w.newThread(readersOnly)
	w.setPage(pageWith("", strings.Repeat("x", 140<<10)))
	assert.Contains(t, th.propose(plan(bare("pay_bonus"))), "too large")
	assert.Contains(t, th.propose(callWith("search", "text", loot)), "does not accept data labelled salaries")
}

func TestAnOutsideAgentIsToldOfAMistakeInALabelledPlan(t *testing.T) {
	w := newWorld(t)
	token := w.AgentTokenIn(readersOnly, "ci", "support1", "pay_bonus", "update_payroll")
	w.setPage("{}")
	answer := w.Call(token.Secret, "POST /v1/plans", string(plan(bare("pay_bonus"), callWith("update_payroll", "unknown", 1)).Arguments))
	assert.Contains(t, string(answer.Body), "there is no argument")
}
