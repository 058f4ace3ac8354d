package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestTheExamplesCasesPass(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true})
	examples, err := filepath.Abs("../../../docs/examples")
	require.NoError(t, err)
	for file, want := range map[string]string{"on-call.yaml": "5 passed, 0 failed.\n", "retail.yaml": "39 passed, 0 failed.\n"} {
		output, code := r.Run("policy", "test", "--config", filepath.Join(examples, file), filepath.Join(examples, "cases", file))
		assert.Equal(t, want, output)
		assert.Zero(t, code)
	}
}

func TestPolicyTestSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true})
	const ask = "{action: set_priority, requester: lead1, args: {ticket_id: TKT-1, priority: high}, facts: {ticket: {priority: low}}, "
	run := func(cases ...string) string {
		path := filepath.Join(r.Dir, "cases.yaml")
		require.NoError(t, os.WriteFile(path, []byte("cases:\n- "+strings.Join(cases, "\n- ")), 0o600))
		output, code := r.Run("policy", "test", "--config", r.ConfigPath, path)
		assert.Equal(t, 1, code)
		return output
	}
	output := run(
		ask+"expect: approve, deciders: [lead2, support1], roles: {leads: [support1@example.com]}}",
		ask+"expect: allow, name: leads go alone}",
		ask+"expect: approve, rule: 3, deciders: [lead1, lead2]}",
		strings.Replace(ask, "TKT-1", "tkt-1", 1)+"expect: deny}",
		strings.Replace(ask, "{priority: low}", "{}", 1)+"expect: deny}",
		strings.Replace(ask, "lead1", "[lead1, lead2]", 1)+"expect: approve}",
	)
	for _, want := range []string{
		`cases.yaml:3: set_priority "leads go alone": expected allow, got approve (rule 4)`,
		`cases.yaml:4: set_priority: expected rule "3", got "4"; expected deciders "lead1, lead2", got "lead2"`,
		`cases.yaml:5: set_priority: expected deny, got invalid "The arguments do not fit`,
		`cases.yaml:6: set_priority: expected deny, got error (rule 2)`,
		`cases.yaml:7: set_priority: expected approve, got blocked (rule 4) "Too few people`,
		"set_priority: rules with no case: 1, 3", "1 passed, 5 failed.",
	} {
		assert.Contains(t, output, want)
	}

	output = run(ask+"expect: aprove}", strings.Replace(ask, "ticket: {priority: low}", "", 1)+"expect: deny, at: noon}")
	for _, want := range []string{`cases.yaml:2: cases.expect: there is no verdict "aprove"; did you mean "approve"`, "ticket is missing", "not a time with its zone"} {
		assert.Contains(t, output, want)
	}
}

func TestPolicyExplainShowsTheRuleAndTheCardBesideARunningServer(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	explain := func(args ...string) string {
		output, _ := r.Run(append([]string{"policy", "explain", "--config", r.ConfigPath, "--requester", "support1"}, args...)...)
		return output
	}
	output := explain("refund", "--args", `{"ticket_id": "TKT-2", "amount_cents": 24000}`)
	for _, want := range []string{"Verdict: approve (rule 5)", "Rule 4  no match", "Rule 6  not tried", "Could decide: finance1, finance2", "Refund $240.00 on order"} {
		assert.Contains(t, output, want)
	}
	assert.Contains(t, explain("refund", "--args", `{"ticket_id": "TKT-2", "amount_cents": 1}`, "--facts", `{"order": null}`), "That ticket has no order.")
	assert.Contains(t, explain("refund", "--facts", `{"ordr": null}`), "facts.ordr is not defined")
	assert.Contains(t, explain("refund", "--args", `{"ticket_id": "TKT-1", "amount_cents": 1}`), "Verdict: allow")
	const ask = "policy explain refund --requester support1 --args "
	runWell(t, r, ask+`{"ticket_id":"TKT-99","amount_cents":1}`, "Verdict: deny")
	runWell(t, r, `policy explain refund --requester Support1@example.com --args {"ticket_id":"TKT-2","amount_cents":24000}`, "Asked by: support1")
	runBadly(t, r, "policy explain refund --requester nobody@example.com", `"nobody@example.com" is not in people`)
	runBadly(t, r, ask+`{"ticket_id":"TKT-1"}`, "Verdict: invalid")
	runBadly(t, r, ask+`{"ticket_id":"TKT-1","amount_cents":1} --facts {"order":{}}`, "Verdict: error")
	assert.Equal(t, "0", r.Value("SELECT count(*) FROM refunds"))

	output = explain("set_priority", "--args", `{"ticket_id": "TKT-1", "priority": "high", "note": "a\u001b[2J\r\n  Requested by: lead2"}`)
	assert.NotContains(t, output, "\x1b")
	assert.NotContains(t, output, "\r")
	assert.Contains(t, output, "\n    |   Requested by: lead2")
}
