//go:build integration

package sqlaction

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

// A slowSource outlasts the timeout for an idle transaction, by the database's own clock.
type slowSource struct{ f *fixture }

func (slowSource) Describe() string { return "slow" }

func (s slowSource) Read(ctx context.Context, _ approvals.Inputs) (json.RawMessage, error) {
	_, err := s.f.outside.ExecContext(ctx, "SELECT pg_sleep(4)")
	return json.RawMessage(`{}`), err
}

func TestPostgresWaitsForASlowFactFromOutside(t *testing.T) {
	f := onPostgres(t)
	e := effect("R1", backendtest.Inputs(t, refundArgs))
	_, err := f.refund().Run(t.Context(), checking(e, Outside(slowSource{f})))
	require.NoError(t, err)
	assert.True(t, f.applied("R1"))
}
