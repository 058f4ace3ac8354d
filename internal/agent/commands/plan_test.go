package commands

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/session"
)

var noon = time.Date(2027, 1, 9, 12, 0, 0, 0, time.UTC)

func helpdeskActions(t testing.TB) []*approvals.Action {
	path, err := helpdesk.Install(t.TempDir())
	require.NoError(t, err)
	cfg, err := config.Load(path, config.Options{Simulated: true, Getenv: func(string) (string, bool) { return "", false }})
	require.NoError(t, err)
	backends, err := cfg.Open()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backends.Close()) })
	return backends.Actions
}

func TestAPlanCanBeTypedInManyWays(t *testing.T) {
	actions := helpdeskActions(t)
	const want = `{"items":[
		{"steps":[{"action":"refund","arguments":{"amount_cents":5}},{"action":"set_priority","arguments":{"note":"a; then b"}}]},
		{"steps":[{"action":"get_ticket","arguments":{}}]}]}`
	for _, text := range []string{
		"plan\nrefund amount_cents=5\nthen set_priority note=\"a; then b\"\nget_ticket",
		"Plan refund amount_cents=5 then set_priority note='a; then b'; get_ticket",
		"plan refund amount_cents=5; Then set_priority note=“a; then b” ;get_ticket;",
		"plan\r\n\r\nrefund amount_cents=5 then\r\n\u00a0 set_priority note=\"a; then b\"\r\nget_ticket",
		"plan\n• refund amount_cents=5 then set_priority note=\"a; then b\"\n• `get_ticket`",
		"plan\n1. *refund* amount_cents=5 then set_priority note=\"a; then b\"\n2. get_ticket",
		"plan ```refund amount_cents=5\nthen set_priority note=\"a; then b\"\nget_ticket```",
	} {
		got, err := parsePlan(spell.Unformat(text), actions, noon)
		require.NoError(t, err, text)
		assert.JSONEq(t, want, got, text)
	}
	for text, want := range map[string]string{
		"plan not_before=90m get_ticket":                       "2027-01-09T13:30:00Z",
		"plan\nget_ticket\nnot_before=2027-01-10T22:00+01:00":  "2027-01-10T22:00:00+01:00",
		`plan not_before="2027-01-10T22:00:05Z"; get_ticket  `: "2027-01-10T22:00:05Z",
	} {
		got, err := parsePlan(text, actions, noon)
		require.NoError(t, err, text)
		assert.JSONEq(t, `{"items":[{"steps":[{"action":"get_ticket","arguments":{}}]}],"not_before":"`+want+`"}`, got)
	}
}

func TestAMistakeInAPlanNamesItsLine(t *testing.T) {
	actions := helpdeskActions(t)
	for text, want := range map[string]string{
		"plan":                                           "Line 1: it has no commands",
		"plan\nthen refund":                              `Line 2: "then" needs a command before it`,
		"plan refund then then refund":                   `Line 1: "then" needs a command before it`,
		"plan\nrefund\nthen\n\n":                         `Line 3: "then" needs a command after it`,
		"plan\nrefund note=\"a\nb\"\nrefnd":              `Line 4: in step 2, there is no action "refnd"`,
		"plan\nrefund\namount_cents=5":                   `Line 3: "amount_cents=5" has no action before it`,
		"plan refund; refund amount_cents=1.50":          "Line 1: in step 2, the value of amount_cents must be a whole number",
		"plan\nset_priority note=please refund":          `Line 2: in step 1, "refund" is not name=value`,
		"plan\nrefund\nset_priority note=\"open\nrefund": "Line 3: the value of note has no closing quote",
		"plan\nrefund amount_cents=; refund":             "Line 2: the value of amount_cents is missing",
		"plan\n~refund amount_cents=5~":                  `Line 2: in step 1, there is no action "~refund"`,
		"plan not_before=1h\nnot_before=2h refund":       "Line 2: not_before is given twice",
		"plan not_before=2027-01-10T22:00 refund":        "Line 1: not_before must be a time with its zone",
		"plan not_before=-1h refund":                     "Line 1: not_before must be",
		`plan not_before="" refund`:                      "Line 1: not_before must be",
	} {
		_, err := parsePlan(text, actions, noon)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAPlansJSONSurvivesFormatting(t *testing.T) {
	const marked = "{\"note\": \"a *b* _c_ `d` “e”\"}"
	for message, want := range map[string]string{
		"countersign_plan " + marked:                     marked,
		"countersign_plan ```\n" + marked + "\n```":      marked,
		"`countersign_plan " + marked + "`":              marked,
		"*countersign_plan* " + marked:                   marked,
		"> countersign_plan {\n> \"a\": 1}":              "{\n\"a\": 1}",
		"countersign_plan {“a”: “b”}":                    `{"a": "b"}`,
		"countersign_plan {\n\u00a0\"a\": 1}":            "{\n \"a\": 1}",
		"countersign_plan {\"a\": \"\u00a0\"}":           "{\"a\": \"\u00a0\"}",
		`countersign_plan {"a": 1} but not until Monday`: `{"a": 1} but not until Monday`,
		"countersign_plan }{":                            "}{",
	} {
		assert.Equal(t, want, rawPlan(message), message)
	}
}

func TestAPlansReportIsShort(t *testing.T) {
	r := session.Result{Action: approvals.PlanAction, State: approvals.Partial, Reason: "1 of its 5 steps were applied.", Steps: []session.StepResult{
		{Number: 1, Action: "get_ticket", State: approvals.Applied, Data: json.RawMessage(`{"rows":[]}`)},
		{Number: 2, State: approvals.LeftOut, ClosedBy: "on_call"},
		{Number: 3, State: approvals.LeftOut, ClosedBy: "on_call"},
		{Number: 4, State: approvals.Failed, Reason: "It *broke*."},
		{Number: 5, State: approvals.Skipped},
	}}
	assert.Equal(t, `The plan was applied in part. 1 of its 5 steps were applied.

- Steps 2, 3: left out by on\_call.
- Step 4: failed. It \*broke\*.
- Step 5: skipped, since another step of the same item was not applied.

Step 1, `+"`get_ticket`: It found nothing.", report(r, nil))

	refused := session.Result{Action: approvals.PlanAction, State: approvals.Refused, Reason: "Refused."}
	for i := range approvals.MaxSteps {
		refused.Reason += fmt.Sprintf("\nStep %d: No.", i+1)
	}
	assert.True(t, strings.HasSuffix(report(refused, nil), "\n- Step 10: No.\n- And 90 more."), report(refused, nil))
}

func FuzzParsePlan(f *testing.F) {
	for _, text := range []string{"refund a=1 then refund; refund", "\"; refund", "not_before=1h\n• refund", "= then"} {
		f.Add(text)
	}
	actions := helpdeskActions(f)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		if _, err := parsePlan("plan "+text, actions, noon); err != nil {
			require.NotEmpty(t, err.Error())
		}

		// Once quoted, any text is one value, and starts no step.
		got, err := parsePlan(`plan set_priority note="`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)+`"; refund`, actions, noon)
		require.NoError(t, err)
		note, err := json.Marshal(text)
		require.NoError(t, err)
		require.JSONEq(t, `{"items":[{"steps":[{"action":"set_priority","arguments":{"note":`+string(note)+`}}]},{"steps":[{"action":"refund","arguments":{}}]}]}`, got)
	})
}
