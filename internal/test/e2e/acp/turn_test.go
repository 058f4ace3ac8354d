package acp

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/admin/doctor"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestProposesAndHearsTheOutcome(t *testing.T) {
	s := newStage(t, "instructions: Be kind.", "actions: [get_ticket, set_priority]", "meta: {vendor: {tools: []}}")
	th := s.Ask(rig.Support1, "raise it")
	p := s.next()
	assert.Contains(t, p.text, "Be kind.")
	assert.Contains(t, p.text, `{"message":{"from":"support1"`)
	assert.JSONEq(t, `{"tools":[]}`, string(p.meta["vendor"]))

	client := p.connect()
	listed, err := client.ListTools(s.Context(), nil)
	require.NoError(t, err)
	require.Len(t, listed.Tools, 3)
	assert.Equal(t, "countersign_plan", listed.Tools[0].Name)
	assert.Equal(t, "Change a ticket's priority.", listed.Tools[2].Description)

	p.update(sdk.UpdateAgentThoughtText("A private thought."))
	p.say("I will ask.")
	p.update(sdk.StartToolCall("1", "A private title."))
	p.sync()
	result, err := client.CallTool(s.Context(), &mcp.CallToolParams{Name: "set_priority", Arguments: json.RawMessage(raise)})
	require.NoError(t, err)
	assert.Contains(t, result.Content[0].(*mcp.TextContent).Text, `"state":"pending","next":"Nothing has been done yet.`)
	p.finish("I have asked.")
	card := th.Wait(rig.Card, "TKT-1", "support1")
	assert.Less(t, th.Wait(rig.Agent, "in its own words", "I will ask.").TS, card.TS)
	assert.NotContains(t, th.Wait(rig.Agent, "I have asked.").PlainText(), "I will ask.")

	s.Click(rig.Lead1, card, "Approve")
	outcome := s.answer(th, "It is done.")
	assert.Equal(t, p.Pid, outcome.Pid)
	assert.Regexp(t, `^\{"outcome":\{[^\n]*"state":"applied"[^\n]*$`, outcome.text, "it is told only what is new")
	assert.Equal(t, "high", s.Priority("TKT-1"))
	assert.Empty(t, th.All(rig.Agent, "private"))
}

func TestTheProcessHasNothingOfTheServers(t *testing.T) {
	s := newStage(t, "  GIVEN: yes", `  PASSWORD: "{random}"`)
	_, p := s.chat("hello")
	_, other := s.chat("hello")
	var names []string
	for _, variable := range p.Env {
		name, _, _ := strings.Cut(variable, "=")
		names = append(names, name)
		if name == "PASSWORD" || name == "HOME" {
			assert.NotContains(t, other.Env, variable)
		}
	}
	assert.ElementsMatch(t, []string{"PATH", "HOME", "TMPDIR", "RELAY_TO", "GIVEN", "PASSWORD"}, names)
	assert.Equal(t, s.homes, filepath.Dir(filepath.Dir(p.Home)))
	assert.Equal(t, filepath.Join(p.Home, "work"), p.Dir)
	assert.Equal(t, []string{p.Home}, p.Args)
	assert.False(t, p.offered.Terminal || p.offered.Fs.ReadTextFile || p.offered.Fs.WriteTextFile)
}

func TestWordsAreShownAsTheyCome(t *testing.T) {
	s := newStage(t)
	th := s.Ask(rig.Support1, "hello")
	p := s.next()
	p.say("So far, ")
	draft := th.Wait(rig.Agent, "So far,")
	p.finish("so good.")
	assert.Equal(t, draft.TS, th.Wait(rig.Agent, "So far, so good.").TS)
}

func TestStopCancelsThePrompt(t *testing.T) {
	s := newStage(t)
	th := s.Ask(rig.Support1, "think hard")
	p := s.next()
	th.Reply(rig.Support1, "stop")
	await(s.Context(), t, p.cancelled)
	p.response <- sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}
	th.Reply(rig.Support1, "never mind")
	assert.Contains(t, s.answer(th, "Very well.").text, "never mind")
	assert.NotContains(t, s.Bot.Log(), "did not stop")
}

func TestTokensAreCountedAndCapped(t *testing.T) {
	s := newStage(t, "max_tokens_per_session: 5000")
	th := s.Ask(rig.Support1, "hello")
	p := s.next()
	p.call("get_ticket", `{"ticket_id":"TKT-1"}`)
	p.say("Costly words.")
	p.response <- sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn, Usage: &sdk.Usage{TotalTokens: 6000}}
	th.Wait(rig.Agent, "Costly words.")
	th.Reply(rig.Support1, "status")
	th.Wait(rig.Notice, "Tokens used: 6000")
	th.Reply(rig.Support1, "more")
	th.Wait(rig.Notice, "has used its 5000 tokens")
}

func TestAnAgentThatReportsNoUsageIsCappedInMidTurn(t *testing.T) {
	s := newStage(t, "max_tokens_per_session: 100")
	th := s.Ask(rig.Support1, "hello")
	p := s.next()
	assert.Contains(t, p.call("get_ticket", `{"ticket_id":"TKT-1"}`), "The turn has ended")
	await(s.Context(), t, p.cancelled)
	p.finish("")
	th.Wait(rig.Notice, "has used its 100 tokens")
}

func TestUnfinishedAnswersEndInANotice(t *testing.T) {
	s := newStage(t)
	th, _ := s.chat("hello")
	for reason, notice := range map[sdk.StopReason]string{
		sdk.StopReasonMaxTokens: "a limit of its own", sdk.StopReasonRefusal: "declined", sdk.StopReasonCancelled: "gave up", sdk.StopReasonEndTurn: "without a word",
	} {
		th.Reply(rig.Support1, "go on")
		s.next().response <- sdk.PromptResponse{StopReason: reason}
		th.Wait(rig.Notice, notice)
	}
}

func TestDoctorTriesTheProgram(t *testing.T) {
	s := newStage(t)
	s.Bot.Stop()
	text, err := os.ReadFile(s.ConfigPath)
	require.NoError(t, err)
	literal := regexp.MustCompile(`\$\{(\w+)[^}]*\}`).ReplaceAllStringFunc(string(text), func(reference string) string {
		name, _, _ := strings.Cut(strings.Trim(reference, "${}"), ":")
		return s.Env[name]
	})
	require.NoError(t, os.WriteFile(s.ConfigPath, []byte(literal), 0o600))

	report := make(chan string, 1)
	go func() {
		var out strings.Builder
		_ = doctor.Run(s.Context(), s.ConfigPath, &out) // other checks may fail
		report <- out.String()
	}()
	p := s.next()
	assert.Contains(t, p.call("ping", "{}"), "applied")
	p.finish("")
	assert.Contains(t, await(s.Context(), t, report), "it answers and calls tools")
	assert.NoDirExists(t, p.Home)
}

func TestAPlanOfItsOwnMarksWhatNobodyTyped(t *testing.T) {
	s := newStage(t)
	th := s.Ask(rig.Support1, "raise TKT-1")
	p := s.next()
	_, err := p.connect().CallTool(s.Context(), &mcp.CallToolParams{
		Name: "countersign_plan", Arguments: json.RawMessage(`{"items":[{"steps":[{"action":"set_priority","arguments":` + raise + `}]}]}`),
	})
	require.NoError(t, err)
	p.finish("I have asked.")
	th.Wait(rig.Card, "was not typed by support1. It comes from somewhere that the server cannot see.")
	assert.Contains(t, string(s.Stored()), `"origins":{"priority":"untrusted","ticket_id":"typed"},"untrusted":true`)
}
