package chat_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const raiseStep = `{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"high"}}`

// planner proposes plan when it is told to go, and says what kind of line it was given otherwise.
func planner(plan string) func(rig.Prompt, *rig.Answer) {
	return func(p rig.Prompt, a *rig.Answer) {
		if kind, _, _ := strings.Cut(strings.TrimPrefix(p.Last(), `{"`), `"`); strings.Contains(p.Last(), `"text":"go"`) {
			a.Call(approvals.PlanAction, plan)
		} else {
			a.Say("Read the " + kind + ".")
		}
	}
}

func toolsText(t *testing.T, p rig.Prompt) string {
	tools, err := json.Marshal(p.Tools)
	require.NoError(t, err)
	return string(tools)
}

func TestEveryProviderTakesAPlanAndItsSlipsAreMended(t *testing.T) {
	// Both the list of items and one step's arguments come as text, and so does a number.
	items := `[{"steps":[{"action":"refund","arguments":"{\"ticket_id\":\"TKT-2\",\"amount_cents\":\"24000\"}"},
		{"action":"get_ticket","arguments":{"ticket_id":"TKT-2"}}]}]`
	for name, c := range map[string]struct {
		provider     rig.Provider
		edit, schema string
	}{
		"kimi":      {rig.Kimi, "kimi", `"type":"object"`},
		"gemini":    {rig.Gemini, "google/Gemini-3", `"type":"string"`},
		"responses": {rig.OpenAI, "gpt\n  api: responses", `"type":"object"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := rig.NewModelLike(t, c.provider, planner(fmt.Sprintf(`{"items":%q}`, items)))
			r := rig.New(t, rig.Options{Model: model, Edits: []string{"model: scripted", "model: " + c.edit}})
			thread := r.Ask(rig.Support1, "go")
			r.Click(rig.Finance1, thread.Wait(rig.Card), "Approve")
			thread.Wait(rig.Agent, "Read the outcome.")

			assert.Empty(t, model.Refusals())
			assert.Regexp(t, `"arguments":\{[^{}]*`+c.schema, toolsText(t, model.Newest()))
			assert.Regexp(t, `"steps":\[\{"step":1,"item":1,"action":"refund","state":"applied".*"step":2.*Wrong part delivered.*"time":"20`, model.Newest().Last())
			assert.Equal(t, "24000", r.Value("SELECT amount_cents FROM refunds"))
		})
	}
}

func TestAQuestionAboutAPlanShowsItsStepsAndOffersNoPlan(t *testing.T) {
	t.Parallel()
	model := rig.NewModel(t, planner(`{"items":[{"steps":[`+raiseStep+`]}]}`))
	r := rig.New(t, rig.Options{Model: model})
	thread := r.Ask(rig.Support1, "go")
	thread.Wait(rig.Agent, "Read the action.")
	assert.Contains(t, toolsText(t, model.Newest()), approvals.PlanAction)

	thread.Ask(rig.Lead1, "ask "+rig.RequestID(thread.Wait(rig.Card))+" why step 1?")
	thread.Wait(rig.Agent, "Read the question.")
	assert.Contains(t, model.Newest().Last(), `{"step":1,"item":1,"action":"set_priority","state":"pending","arguments":"{\"priority\":\"high\"`)
	assert.NotContains(t, toolsText(t, model.Newest()), approvals.PlanAction)
}

func TestALargePlanIsShownToTheModelAgainAsItWroteIt(t *testing.T) {
	t.Parallel()
	plan := `{"items":[{"steps":[` + raiseStep + `]}` + strings.Repeat(" ", 70<<10) + `]}`
	model := rig.NewModel(t, planner(plan))
	r := rig.New(t, rig.Options{Model: model})
	thread := r.Ask(rig.Support1, "go")
	r.Click(rig.Lead1, thread.Wait(rig.Card), "Approve")
	thread.Wait(rig.Agent, "Read the outcome.")
	assert.Len(t, model.Newest().Messages[2].ToolCalls[0].Function.Arguments, len(plan))
}

func TestAPlanThatIsCutOffSaysWhatToDo(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Model: rig.NewModel(t, func(_ rig.Prompt, a *rig.Answer) {
		a.Call(approvals.PlanAction, `{"items":[{"steps":[`+raiseStep+`]}]}`)
		a.Finish("length")
	})})
	thread := r.Ask(rig.Support1, "go")
	thread.Wait(rig.Notice, "none of that plan was proposed", "smaller parts")
	assert.Empty(t, thread.All(rig.Card))
}
