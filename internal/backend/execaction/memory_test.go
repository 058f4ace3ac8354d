package execaction

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
	"github.com/countersign-dev/countersign/internal/memory"
)

func TestOutputThatFindsNoRoomIsNeverCut(t *testing.T) {
	// It writes to the pipe "ran" only after all of its output, and so after that was dropped.
	c := script(t, `yes 1234567 | head -c 800000; echo >> runs; [ ! -p ran ] || echo > ran`)
	c.AsText = true
	free := backendtest.UseUpMemory(t, "exec sh")
	ctx, hold := memory.ForAnswer(t.Context())
	defer hold.Release()
	runs := func() int {
		data, err := os.ReadFile(filepath.Join(c.Dir, "runs"))
		require.NoError(t, err)
		return len(data)
	}

	result, err := c.Run(ctx, backendtest.Effect(approvals.Inputs{}))
	require.NoError(t, err)
	assert.JSONEq(t, `"[the output is left out: other large values took up the memory]"`, string(result))
	require.Equal(t, 1, runs(), "a write neither waits nor runs again")

	pipe := filepath.Join(c.Dir, "ran")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	go func() {
		_, err := os.ReadFile(pipe)
		assert.NoError(t, errors.Join(err, os.Remove(pipe)))
		free()
	}()
	fact, err := c.Read(ctx, approvals.Inputs{})
	require.NoError(t, err)
	assert.Equal(t, 900_000, len(fact))
	assert.Equal(t, 3, runs())
}
