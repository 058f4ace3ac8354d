package config_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

func TestEachOpeningHasItsOwnPools(t *testing.T) {
	dir := t.TempDir()
	cfg := load(t, dir, string(config.Starter), env())
	write(t, dir, config.StarterDatabase, "")
	assert.Equal(t, filepath.Join(dir, config.StarterDatabase), cfg.Databases["notes"].SQLite)

	first, err := cfg.Open()
	require.NoError(t, err)
	second := open(t, cfg)
	require.NoError(t, first.Close())
	assert.ErrorContains(t, first.Trials[0].Try(t.Context()), "has been closed")
	assert.NoError(t, second.Databases["notes"].Ping(t.Context()))
	assert.ErrorContains(t, second.Trials[0].Try(t.Context()), "no such table")
}

func TestOpenedActionsHaveTheVersionsThatWereLoaded(t *testing.T) {
	for _, cfg := range []*config.Config{
		load(t, t.TempDir(), reference, env()),
		load(t, t.TempDir(), withHTTP, httpEnv()),
		load(t, t.TempDir(), withSection(t, withTools), env("DEPLOY_KEY=dummy")),
	} {
		first, second := open(t, cfg), open(t, cfg)
		require.Len(t, second.Actions, len(cfg.Actions))
		for i, action := range cfg.Actions {
			assert.Equal(t, action.Version(), second.Actions[i].Version(), action.Name())
		}
		for name, service := range first.Services {
			if service.Credential != nil {
				assert.NotSame(t, service.Credential, second.Services[name].Credential, "tokens are not shared")
			}
		}
	}
}
