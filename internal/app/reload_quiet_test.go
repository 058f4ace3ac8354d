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

func TestHalfOfAnIncludedFileIsNeverTakenForTheWhole(t *testing.T) {
	const main = "version: 1\nslack: {bot_token: xoxb-dummy, signing_secret: dummy}\n"
	for name, first := range map[string]string{"a new file in a folder": main + "include: teams/*.yaml\n", "a new folder in the list": main} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir := t.TempDir()
				save := func(name, text string) {
					assert.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
				}
				require.NoError(t, os.Mkdir(filepath.Join(dir, "teams"), 0o700))
				save("countersign.yaml", first)
				a := &App{log: slog.New(slog.DiscardHandler), metrics: metrics.New(), watcher: newWatcher()}
				a.opts.Load = func() (*config.Config, error) {
					return config.Load(filepath.Join(dir, "countersign.yaml"), config.Options{})
				}
				old, err := a.load()
				require.NoError(t, err)
				a.watcher.seen = old.config.Inputs

				// Each state of the file is valid, and lasts for less than the quiet time.
				text := "services:\n  a: {base_url: 'http://127.0.0.1'}\n"
				save("teams/a.yaml", text)
				save("countersign.yaml", main+"include: teams/*.yaml\n")
				go func() {
					for _, name := range []string{"b", "c", "d", "e"} {
						<-time.After(quiet * 7 / 9)
						text += "  " + name + ": {base_url: 'http://127.0.0.1'}\n"
						save("teams/a.yaml", text)
					}
				}()
				loaded, err := a.loadWhole(t.Context(), a.watcher.seen.Now())
				require.NoError(t, err)
				assert.Len(t, loaded.config.Services, 5)
			})
		})
	}
}
