package app

import (
	"io"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/config"
)

func TestOnlyAnACPAgentIsUnwatchedAndLimitedByItsProcesses(t *testing.T) {
	program := config.Agent{Kind: "acp"}
	program.ACP.Command, program.ACP.MaxProcesses = []string{"true"}, 3
	agents, all := assign([]config.Agent{program, {Kind: "commands"}}, nil, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { assert.NoError(t, agents[0].Agent.(io.Closer).Close()) })
	assert.True(t, all[0].Unwatched)
	assert.Equal(t, 6, all[0].TurnsAtOnce)
	assert.False(t, all[1].Unwatched)
	assert.Zero(t, all[1].TurnsAtOnce)
}
