// Package backendtest makes values for a back end's tests that normally only package
// approvals can make.
package backendtest

import (
	"context"
	"encoding/json"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/memory"
	"github.com/countersign-dev/countersign/store"
)

// Inputs parses a JSON object of arguments as a proposal does.
func Inputs(t testing.TB, arguments string) approvals.Inputs {
	t.Helper()
	return WithFact(t, arguments, "null")
}

// WithFact is [Inputs] with an earlier fact, named f.
func WithFact(t testing.TB, arguments, fact string) approvals.Inputs {
	t.Helper()
	var names map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(arguments), &names))
	captured := capture{fact: "null"}
	def := approvals.Definition{
		Name: "capture", Runner: &captured, Rules: []approvals.Rule{{Deny: "Only a test."}},
		Facts: []approvals.Fact{{Name: "f", Source: &capture{fact: fact}}, {Name: "captured", Source: &captured}},
	}
	for name := range names {
		def.Arguments = append(def.Arguments, approvals.Argument{Name: name, Schema: json.RawMessage(`{}`), Optional: true})
	}
	action, flaws := approvals.Compile(def)
	require.Empty(t, flaws)

	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "store.db")})
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	policy := &approvals.Policy{Actions: []*approvals.Action{action}}
	service := approvals.New(approvals.Config{Store: s, Policy: func() *approvals.Policy { return policy }, Logger: slog.Default()})
	_, err = service.Prepare(t.Context(), def.Name, []byte(arguments))
	require.NoError(t, err)
	require.NotNil(t, captured.inputs, "the arguments were refused")
	return *captured.inputs
}

// Effect returns a request whose second check passes.
func Effect(in approvals.Inputs) approvals.Effect {
	return approvals.Effect{
		Request: "REQUEST1", Inputs: in,
		Check: func(context.Context) (json.RawMessage, error) { return json.RawMessage(`{}`), nil },
	}
}

// UseUpMemory makes every large answer of owner's wait, until free is called or the test ends.
func UseUpMemory(t *testing.T, owner string) (free func()) {
	const pastTheShare = 18 << 20 // so it ends with the owner's turn as well
	_, hold := memory.ForAnswer(t.Context())
	t.Cleanup(hold.Release)
	for size := 1 << 20; size < pastTheShare; size += 1 << 10 {
		require.True(t, hold.TryGrow(owner, size))
	}
	return hold.Release
}

// RequireFailure expects proof that nothing was applied.
func RequireFailure(t testing.TB, err error, text string) {
	t.Helper()
	require.ErrorAs(t, err, new(*approvals.Failure))
	require.ErrorContains(t, err, text)
}

// RequireUnknown expects an error that proves nothing.
func RequireUnknown(t testing.TB, err error, text string) {
	t.Helper()
	require.ErrorContains(t, err, text)
	require.NotErrorAs(t, err, new(*approvals.Failure))
	require.NotErrorIs(t, err, approvals.ErrNotSent)
}

type capture struct {
	approvals.Runner
	fact   string
	inputs *approvals.Inputs
}

func (*capture) Describe() string { return "capture" }
func (*capture) Target() string   { return "" }

func (c *capture) Read(_ context.Context, in approvals.Inputs) (json.RawMessage, error) {
	c.inputs = &in
	return json.RawMessage(c.fact), nil
}
