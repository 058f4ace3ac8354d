package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

func TestResponsesIsTheDefaultOnlyAtOpenAI(t *testing.T) {
	for keys, want := range map[string]bool{
		"name: A":                                         true,
		"base_url: 'https://api.openai.com/v1/'":          true,
		"base_url: 'https://eu.api.openai.com/v1'":        true,
		"base_url: 'https://api.openai.com.example/v1'":   false,
		"api: chat_completions, reasoning_effort: none":   false,
		"base_url: 'http://127.0.0.1/v1', api: responses": true,
	} {
		text := withAgents("agent: {kind: openai, model: m, api_key: k, " + keys + "}")
		assert.Equal(t, want, load(t, t.TempDir(), text, env()).Agents[0].Responses, keys)
		assert.NoError(t, compileSchema(t).Validate(parse(t, text)))
	}
}

func TestAModelsHeadersAreSecrets(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "key"), []byte("\uFEFFhush-file\r\n"), 0o600))
	text := withAgents("agent: {kind: anthropic, model: m, base_url: 'http://models.example', headers: {authorization: Bearer hush, x-key: {file: key}}}")
	cfg := load(t, dir, text, env())
	assert.Equal(t, map[string]config.Secret{"Authorization": "Bearer hush", "X-Key": "hush-file"}, cfg.Agents[0].Headers)
	assert.NotContains(t, fmt.Sprintf("%+v %#[1]v", cfg.Agents), "hush")
	assert.Contains(t, fmt.Sprint(cfg.Warnings), "sends the headers over the network unencrypted")
	assert.NoError(t, compileSchema(t).Validate(parse(t, text)))
}

func TestEachMistakeAboutAModelIsOneProblem(t *testing.T) {
	for keys, want := range map[string]string{
		"openai, api: response":                       `did you mean "responses"`,
		"anthropic, api: responses":                   `"api"`,
		"openai, reasoning_effort: hihg":              `did you mean "high"`,
		"anthropic, reasoning_effort: none":           "reasoning effort",
		"openai, headers: {Authorization: hush}":      "api_key sets this header",
		"openai, headers: {Host: hush}":               "set by Countersign",
		"openai, headers: {content-type: hush}":       "set by Countersign",
		"openai, headers: {X-Key: hush, x-key: hush}": "given twice",
		"openai, headers: {X Key: hush}":              "only letters",
		`openai, headers: {X-Key: "hush\nHost: b"}`:   "line break",
		"openai, headers: {X-Key: $KEY}":              "${NAME}",
		"openai, headers: {X-Key: ''}":                "empty",
		"openai, headers: 'X-Key: hush'":              "headers",
	} {
		problems := refuse(t, t.TempDir(), withAgents("agent: {model: m, api_key: k, kind: "+keys+"}"), env())
		if assert.Len(t, problems, 1, keys) {
			assert.Contains(t, problems[0].String(), want)
			assert.NotContains(t, problems[0].String(), "hush")
		}
	}
}

func TestReadsNamesKindsOfFileForAModel(t *testing.T) {
	text := withAgents("agent: {kind: anthropic, model: m, api_key: k, reads: [images, pdf]}")
	assert.Equal(t, []string{"images", "pdf"}, load(t, t.TempDir(), text, env()).Agents[0].Reads)
	assert.NoError(t, compileSchema(t).Validate(parse(t, text)))

	off := strings.Replace(text, "\nslack:\n", "\nslack:\n  files: false\n", 1)
	assert.Contains(t, fmt.Sprint(refuse(t, t.TempDir(), off, env())), "slack.files is false")
	acp := withAgents("agent: {kind: acp, command: /bin/true, reads: pdf}")
	assert.Contains(t, fmt.Sprint(refuse(t, t.TempDir(), acp, env())), "kind acp cannot be given images or PDFs")
}
