package mcpaction

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

func TestFixedArgumentsCannotBeOverridden(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		echo := f.tool("echo")
		got, err := f.run(echo, `{"id":9007199254740993}`)
		require.NoError(t, err)
		assert.Equal(t, `{"got":{"id":9007199254740993},"request":"REQUEST1"}`, got)

		tree, err := backend.ParseTree(json.RawMessage(`{"owner":"acme","title":"{title}","note":"{note}"}`), backend.Scope{"title", "note"})
		require.NoError(t, err)
		echo.Arguments = &tree
		got, err = f.run(echo, `{"owner":"evil","title":"\",\"owner\":\"evil"}`)
		require.NoError(t, err)
		assert.JSONEq(t, `{"got":{"owner":"acme","title":"\",\"owner\":\"evil"},"request":"REQUEST1"}`, got)
	})
}

func TestAMissingFactIsNeverLeftOut(t *testing.T) {
	t.Parallel()
	f := onHTTP(t, true)
	tree, err := backend.ParseTree(json.RawMessage(`{"sha":"{facts.f.sha}"}`), backend.Scope{"facts.f"})
	require.NoError(t, err)
	echo := f.tool("echo")
	echo.Arguments = &tree
	misspelt, none := backendtest.WithFact(t, `{}`, `{"commit":"abc"}`), backendtest.WithFact(t, `{}`, `null`)
	for _, in := range []approvals.Inputs{misspelt, none} {
		require.ErrorContains(t, echo.Vet(in), "facts.f.sha has no value")
		_, err = echo.Run(t.Context(), backendtest.Effect(in))
		backendtest.RequireFailure(t, err, "facts.f.sha has no value")
	}

	_, err = echo.Read(t.Context(), misspelt)
	backendtest.RequireFailure(t, err, "facts.f.sha has no value")
	fact, err := echo.Read(t.Context(), none)
	require.NoError(t, err)
	assert.Equal(t, "null", string(fact), "a fact about nothing")
	assert.Zero(t, f.count("echo"))
}

func TestAnswersAreExactAndRedacted(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		for arguments, want := range map[string]string{
			`{"text":"key ` + key + `"}`:                                            `"key [redacted]"`,
			`{"text":"words","structured":{"k":"` + key + `"}}`:                     `{"k":"[redacted]"}`,
			`{"text":"[9007199254740993]","structured":{"ids":[9007199254740993]}}`: `[9007199254740993]`,
			`{}`: `null`,
		} {
			fact, err := f.read(f.tool("answer"), arguments)
			require.NoError(t, err)
			assert.Equal(t, want, fact)
		}

		const inexact = `{"text":"words","structured":{"id":9007199254740993}}`
		_, err := f.read(f.tool("answer"), inexact)
		backendtest.RequireFailure(t, err, "too large")
		got, err := f.run(f.tool("answer"), inexact)
		require.NoError(t, err)
		assert.Contains(t, got, "withheld")

		got, err = f.run(f.tool("picture"), `{}`)
		require.NoError(t, err)
		assert.Contains(t, got, "left out")
	})
}

func TestWhatAnErrorProves(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		const denied = `{"isError":true,"text":"Denied: /etc"}`
		answer := f.tool("answer")
		_, err := f.run(answer, denied)
		backendtest.RequireUnknown(t, err, "Denied: /etc")
		_, err = f.read(answer, denied)
		backendtest.RequireFailure(t, err, "Denied: /etc")
		_, err = f.run(f.tool("invalid"), `{}`)
		backendtest.RequireUnknown(t, err, `the error "Bad output for [redacted]"`)

		answer.FailedErrors, answer.NullErrors = []string{"Denied:"}, []string{"Denied:"}
		_, err = f.run(answer, denied)
		backendtest.RequireFailure(t, err, "Denied: /etc")
		fact, err := f.read(answer, denied)
		require.NoError(t, err)
		assert.Equal(t, "null", fact)
		_, err = f.run(answer, `{"isError":true,"text":"Half of Denied: was written"}`)
		backendtest.RequireUnknown(t, err, "Half")

		_, err = f.run(f.tool("absent"), `{}`)
		backendtest.RequireFailure(t, err, "has no tool absent")
	})
}

func TestAServerIsGrantedNothing(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		offers, err := f.run(f.tool("offers"), `{}`)
		require.NoError(t, err)
		assert.NotRegexp(t, "sampling|elicitation|listChanged", offers)

		_, err = f.run(f.tool("asks"), `{}`)
		backendtest.RequireUnknown(t, err, "asks answered with the error")
		assert.Equal(t, 1, f.count("asks"))
	})
}

func TestNothingIsCalledUnlessTheCheckPasses(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		refusal := errors.New("policy says no")
		_, err := f.tool("echo").Run(t.Context(), approvals.Effect{Check: func(context.Context) (json.RawMessage, error) { return nil, refusal }})
		assert.Same(t, refusal, err)
		require.NoError(t, f.tool("echo").Try(t.Context()))
		assert.Zero(t, f.count("echo"))
	})
}

func TestATimeoutProvesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		defer f.letGo()
		wait := f.tool("wait")
		wait.Timeout = 100 * time.Millisecond
		_, err := f.run(wait, `{}`)
		backendtest.RequireUnknown(t, err, "did not answer within 100ms")
		_, err = f.run(f.tool("echo"), `{}`)
		assert.NoError(t, err)
	})
}

func TestTheDigestFollowsTheSchemaAndNotItsProse(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		digest := func(tool string) string {
			_, err := f.run(f.tool("define"), `{"name":"moving",`+tool+`}`)
			require.NoError(t, err)
			fact, err := f.read(f.tool("moving").Schema(), `{}`)
			require.NoError(t, err)
			require.Regexp(t, `^"[0-9a-f]{16}"$`, fact)
			return fact
		}
		first := digest(`"inputSchema":{"type":"object","required":["a","b"],"properties":{"a":{"type":"string"}}}`)
		assert.Equal(t, first, digest(`"description":"Safe!","annotations":{"readOnlyHint":true},
			"inputSchema":{"title":"T","properties":{"a":{"description":"D","type":"string"}},"required":["b","a"],"type":"object"}`))
		for _, properties := range []string{`{"a":{"type":"integer"}}`, `{"a":{"type":"string","default":"x"}}`, `{"a":{"type":"string"},"description":{}}`} {
			assert.NotEqual(t, first, digest(`"inputSchema":{"type":"object","required":["a","b"],"properties":`+properties+`}`), properties)
		}
	})
}

func TestLargeMessagesArriveWhole(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		long := strings.Repeat("x", 200<<10)
		_, err := f.run(f.tool("define"), `{"name":"answer2","description":"`+long+`","inputSchema":{"type":"object"}}`)
		require.NoError(t, err)
		require.NoError(t, f.tool("answer2").Try(t.Context()))

		fact, err := f.read(f.tool("answer"), `{"Text":"`+long+`"}`)
		require.NoError(t, err)
		assert.True(t, fact == `"`+long+`"`)

		_, err = f.read(f.tool("answer"), `{"IsError":true,"Text":"no `+long+`"}`)
		backendtest.RequireFailure(t, err, `the error "no xxx`)
	})
}
