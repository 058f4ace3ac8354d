package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestDoctorCompletesARoundTripWithTheAgentsActionsAndRunsNone(t *testing.T) {
	for name, c := range map[string]struct {
		provider rig.Provider
		api      string
	}{"Gemini": {rig.Gemini, "chat_completions"}, "DeepSeek": {rig.DeepSeek, "chat_completions"}, "OpenAI": {rig.OpenAI, "responses"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := rig.NewModelLike(t, c.provider, func(_ rig.Prompt, a *rig.Answer) {
				a.Call("refund", `{"ticket_id":"TKT-1","amount_cents":1}`) // which needs no approval
			})
			r := rig.New(t, rig.Options{Stopped: true, Socket: true, Model: model, Edits: []string{"name: Helpdesk agent", "actions: [refund]\n  api: " + c.api}})
			output, code := r.Run("doctor")
			require.Zero(t, code, output)
			assert.Contains(t, output, "takes their results")
			assert.Empty(t, model.Refusals())
			require.Len(t, model.Prompts(), 2)
			second := model.Newest()
			assert.Contains(t, second.Body, model.Issued()[0])
			assert.Contains(t, second.Body, `"pattern":"^TKT-[0-9]+$"`)
			assert.Contains(t, second.Body, `"name":"countersign_plan"`)
			assert.NotContains(t, second.Body, "set_priority")
			assert.Equal(t, "0", r.Value("SELECT count(*) FROM refunds WHERE amount_cents = 1"))
		})
	}
}

func TestDoctorNamesWhatAModelCannotDo(t *testing.T) {
	for name, c := range map[string]struct {
		provider rig.Provider
		script   func(rig.Prompt, *rig.Answer)
		want     string
	}{
		"tools by this API": {rig.OpenAI, callsPing, "FAIL  model: .*\n *Set agent.api to responses"},
		"a schema":          {rig.Generic, func(_ rig.Prompt, a *rig.Answer) { a.Fail(http.StatusBadRequest, "", "bad schema at amount_cents") }, "FAIL  model: .*amount_cents.*\n *Simplify"},
		"a result": {rig.Generic, func(p rig.Prompt, a *rig.Answer) {
			if len(p.Messages) == 2 {
				callsPing(p, a)
			} else {
				a.Fail(http.StatusBadRequest, "", "not for "+p.Header.Get("X-Team"))
			}
		}, `FAIL  model: it called a tool, but failed when given the result: .*not for \[redacted\]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := rig.NewModelLike(t, c.provider, c.script)
			r := rig.New(t, rig.Options{Stopped: true, Socket: true, Model: model, Edits: []string{"name: Helpdesk agent", "headers: {X-Team: hush}"}})
			output, code := r.Run("doctor")
			assert.Equal(t, 1, code)
			assert.Regexp(t, c.want, output)
		})
	}
}

func TestDoctorTriesEachKindOfFileThatAModelIsSaidToRead(t *testing.T) {
	t.Parallel()
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if len(p.Files) > 0 && p.Files[0].Type == "application/pdf" {
			a.Fail(http.StatusBadRequest, "", "Unsupported chat content part type: 'file'")
		} else {
			callsPing(p, a)
		}
	})
	r := rig.New(t, rig.Options{Stopped: true, Socket: true, Model: model, Edits: []string{"name: Helpdesk agent", "reads: [images, pdf]"}})
	output, code := r.Run("doctor")
	assert.Equal(t, 1, code)
	assert.Contains(t, output, "scripted takes image/png")
	assert.Regexp(t, "FAIL  model: it failed when given application/pdf: .*Unsupported.*\n *Take pdf out of agent.reads", output)
	assert.Empty(t, model.Refusals())
}
