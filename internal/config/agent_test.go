package config_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

var agentSection = regexp.MustCompile(`(?s)\nagent:\n.*?\n\n`)

// withAgents is the reference file with another section in place of its agent.
func withAgents(section string) string {
	return agentSection.ReplaceAllLiteralString(reference, "\n"+section+"\n\n")
}

func TestSeveralAgents(t *testing.T) {
	text := withAgents(`agents:
  support:
    kind: anthropic
    name: Claude
    model: m
    api_key: dummy
    channels: [C0ONE, direct_messages, C0ONE]
    actions: [refund, get_ticket]
    max_tokens_per_session: 5000
  talk: {kind: commands, channels: G0TWO, actions: []}
  blank:
    kind: commands
    channels: C0THREE
    actions:
  rest: {kind: commands}`)
	agents := load(t, t.TempDir(), text, env()).Agents
	require.Len(t, agents, 4)
	assert.Equal(t, config.Agent{
		Key: "agents.support", Kind: "anthropic", Name: "Claude", Model: "m", APIKey: "dummy", BaseURL: "https://api.anthropic.com",
		Channels: []string{"C0ONE", config.DirectMessages}, Actions: []string{"refund", "get_ticket"}, MaxSessionTokens: 5000,
		MaxSteps: 8, Timeout: 2 * time.Minute, ContextTokens: 200_000, MaxOutputTokens: 8192,
	}, agents[0])
	assert.Equal(t, "talk", agents[1].Name)
	assert.Equal(t, []string{}, agents[1].Actions, "an empty list is none")
	assert.Equal(t, []string{}, agents[2].Actions, "and so is an empty value")
	assert.Nil(t, agents[3].Actions)
	assert.NoError(t, compileSchema(t).Validate(parse(t, text)))
}

func TestEachMistakeAboutAgentsIsOneProblemOnItsLine(t *testing.T) {
	const first = "agents:\n  a: {kind: commands, channels: [C0ONE, direct_messages]}\n"
	for section, want := range map[string]string{
		first + "  b: {kind: commands, channels: C0ONE} # here":              "C0ONE is also listed by agents.a",
		first + "  b: {kind: commands, channels: direct_messages} # here":    "a channel has one agent",
		first + "  b: {kind: commands}\n  c: {kind: commands} # here":        "agents.b has no channels either",
		first + "  b: {kind: commands, name: A} # here":                      "could not tell them apart",
		first + "  b: {kind: commands, channels: []} # here":                 "the list is empty",
		first + "  b: {kind: commands, channels: general} # here":            "not a channel's ID",
		first + "  b: {kind: commands, channels: 'C*'} # here":               "not a channel's ID",
		first + "  b: {kind: commands, actions: [refnud]} # here":            `did you mean "refund"`,
		first + "  b: {kind: commands, action: [refund]} # here":             `did you mean "actions"`,
		first + "  countersign: {kind: commands} # here":                     "server's own notices",
		first + "agent: {kind: commands} # here":                             "keep one",
		first + "  b: {kind: commands, reads: [images]} # here":              "cannot be given images or PDFs",
		"agent: {kind: openai, model: m, api_key: k, reads: [image]} # here": `did you mean "images"`,
		"agents: {} # here":                                                            "at least one agent",
		"agent: {kind: anthropc} # here":                                               `did you mean "anthropic"`,
		"agent: {kind: anthropic, model: m} # here":                                    "Anthropic needs one",
		"agent: {kind: anthropic, api_key: k} # here":                                  "name the model",
		"agent: {kind: anthropic, model: m, base_url: 'http://[::1]/v1'} # here":       "leave out the /v1",
		"agent: {kind: commands, max_tokens_per_session: 0} # here":                    "whole number",
		"agent: {kind: openai, model: m, api_key: k, context_tokens: 128} # here":      "fewer than 4000",
		"agent: {kind: openai, model: m, api_key: k, max_output_tokens: 60000} # here": "at most half",
	} {
		text := withAgents(section)
		problems := refuse(t, t.TempDir(), text, env())
		if assert.Len(t, problems, 1, section) {
			assert.Contains(t, problems[0].String(), want)
			assert.Equal(t, lineOf(t, text, "# here"), problems[0].Line, section)
		}
	}
}

func TestTheDigestCoversWhoMayUseWhichAction(t *testing.T) {
	dir := t.TempDir()
	digest := func(a, b string) string {
		return load(t, dir, withAgents("agents:\n  a: {kind: commands, "+a+"}\n  b: {kind: commands, "+b+"}"), env()).Digest
	}
	const limited, other = "channels: C0ONE, actions: [refund, get_ticket]", "channels: C0TWO"
	base := digest(limited, other)
	assert.Equal(t, base, digest(other+", name: Renamed", "channels: C0ONE, actions: [get_ticket, refund], max_tokens_per_session: 9"))
	assert.NotEqual(t, base, digest("channels: C0ONE, actions: [refund]", other))
	assert.NotEqual(t, base, digest(limited, other+", actions: []"))
	assert.NotEqual(t, base, digest("channels: C0TWO, actions: [refund, get_ticket]", "channels: C0ONE"))
}
