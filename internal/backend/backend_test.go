package backend_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
)

var scope = backend.Scope{"id", "facts.pr"}

func TestOnlyNamesInScopeArePlaceholders(t *testing.T) {
	text, err := backend.ParseText(`{.spec} {"a":{id}} {{id}} {facts.pr.head.sha}`, scope)
	require.NoError(t, err)
	assert.Equal(t, backend.Text{
		{Literal: `{.spec} {"a":`}, {Name: "id"}, {Literal: "} "}, {Literal: "{id}"}, {Literal: " "}, {Name: "facts.pr.head.sha"},
	}, text)

	for _, source := range []string{"{di}", "{id.x}", "{facts}", "{facts.later.x}"} {
		_, err := backend.ParseText(source, scope)
		assert.ErrorContains(t, err, "choose from id, facts.pr", source)
	}
}

func TestAnAbsentValueIsLeftOutOrRefused(t *testing.T) {
	expand := func(source string) (string, error) {
		tree, err := backend.ParseTree(json.RawMessage(source), scope)
		require.NoError(t, err)
		data, err := tree.Expand(approvals.Inputs{})
		return string(data), err
	}
	got, err := expand(`{"a":"{id}","b":["{id}",9007199254740993,null,""],"{id}":"<"}`)
	require.NoError(t, err)
	assert.Equal(t, `{"b":[9007199254740993,null,""],"{id}":"<"}`, got)

	_, err = expand(`{"a":"order {id}"}`)
	assert.Equal(t, backend.Missing("id"), err)
}

func TestSecretsAreStruckOutInTheirUsualForms(t *testing.T) {
	secrets := backend.Secrets{`sk/"live"+1`, "12345678", "1"}
	assert.Equal(t, "[redacted] [redacted] [redacted]= 1", secrets.Redact(`sk/"live"+1 sk%2F%22live%22%2B1 c2svImxpdmUiKzE= 1`))

	got, err := secrets.RedactJSON([]byte(`{"sk\/\u0022live\"+1":[12345678, 9007199254740993]}`))
	require.NoError(t, err)
	assert.Equal(t, `{"[redacted]":["[redacted]",9007199254740993]}`, string(got))
	for _, data := range []string{"", "1 2", "{", "12345678x"} {
		_, err := secrets.RedactJSON([]byte(data))
		assert.EqualError(t, err, "it is not one JSON value", data)
	}
}

func TestAPasswordInAURLIsStruckOutAlone(t *testing.T) {
	secrets := backend.Secrets{"postgres://deployer:dummy%2Fword@db.invalid/orders"}
	assert.Equal(t, "deployer [redacted] [redacted] orders", secrets.Redact("deployer dummy/word dummy%2Fword orders"))
}
