package config_test

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
)

func TestMendedPermissionsAreNoticed(t *testing.T) {
	if os.Geteuid() == 0 { // root can read any file, so this thread gives that up
		const nobody = 65534
		runtime.LockOSThread()
		require.NoError(t, syscall.Setfsuid(nobody))
		t.Cleanup(func() { assert.NoError(t, syscall.Setfsuid(0)) })
	}
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "secrets"), 0o700))
	write(t, dir, "secrets/token", "xoxb-dummy")
	path := write(t, dir, "countersign.yaml", edit(t, "${SLACK_BOT_TOKEN}", "{file: secrets/token}"))

	for _, name := range []string{"countersign.yaml", "secrets/token", "secrets"} {
		require.NoError(t, os.Chmod(filepath.Join(dir, name), 0))
		_, err := config.Load(path, env())
		var failed *config.LoadError
		require.ErrorAs(t, err, &failed, name)
		assert.ErrorContains(t, err, "permission denied")
		assert.False(t, failed.Inputs.Mended(), name)
		assert.True(t, failed.Inputs.Same(failed.Inputs.Now()), name)

		require.NoError(t, os.Chmod(filepath.Join(dir, name), 0o700))
		assert.True(t, failed.Inputs.Mended(), name)
	}
}
