package app

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

func TestOnlyAnAgentThatChangedIsMadeAgain(t *testing.T) {
	program := filepath.Join(t.TempDir(), "agent")
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\n"), 0o700))
	configured := []config.Agent{
		{Kind: "anthropic", Name: "Moved", APIKey: "dummy", Channels: []string{"C01"}},
		{Kind: "openai", Name: "Rotated", APIKey: "dummy"},
		{Kind: "acp", Name: "Upgraded", ACP: config.ACP{Command: []string{program}}},
	}
	logger := slog.New(slog.DiscardHandler)
	old, _ := assign(configured, nil, logger)

	configured[0].Channels, configured[1].APIKey = []string{"C02"}, "dummy-second"
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh\n# newer\n"), 0o700))
	_, after := assign(configured, old, logger)
	assert.Same(t, old[0].Agent, after[0].Agent)
	assert.Equal(t, []string{"C02"}, after[0].Channels)
	assert.NotSame(t, old[1].Agent, after[1].Agent)
	assert.NotSame(t, old[2].Agent, after[2].Agent)
}
