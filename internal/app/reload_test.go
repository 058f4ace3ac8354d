package app

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/internal/metrics"
)

func TestATypoIsReadOnceHoweverLongItStands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "countersign.yaml")
		require.NoError(t, os.WriteFile(path, []byte("version: 1\nsesions: {}\npeople: missing.csv\n"), 0o600))
		var loads int
		a := &App{log: slog.New(slog.DiscardHandler), metrics: metrics.New(), watcher: newWatcher()}
		a.opts.Load = func() (*config.Config, error) { loads++; return config.Load(path, config.Options{}) }
		a.current.Store(&snapshot{config: &config.Config{}})

		a.Reload(t.Context())
		for range 100 {
			time.Sleep(pollEvery)
			a.reload(t.Context(), false)
		}
		assert.Equal(t, 1, loads)
	})
}
