//go:build integration && linux

package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// smallDisk returns a folder on a tmpfs of size bytes. It is mounted in the namespace of
// a process that waits for the test to end, which takes no root and leaves nothing behind.
func smallDisk(t *testing.T, size int) string {
	dir := t.TempDir()
	holder := exec.Command("bwrap", "--dev-bind", "/", "/", "--size", fmt.Sprint(size), "--tmpfs", dir, "sh", "-c", "echo $$; exec cat")
	holder.Stderr = t.Output()
	stdin, err := holder.StdinPipe()
	require.NoError(t, err)
	stdout, err := holder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, holder.Start())
	t.Cleanup(func() {
		assert.NoError(t, stdin.Close())
		assert.NoError(t, holder.Wait())
	})
	pid, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	return filepath.Join("/proc", strings.TrimSpace(pid), "root", dir)
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	const size = 8 << 20
	disk := smallDisk(t, size)
	r := diskRig(t, "path: data/countersign.db", "path: "+disk+"/countersign.db")
	junk := filepath.Join(disk, "junk")
	outliveFullDisk(t, r, func() {
		require.ErrorIs(t, os.WriteFile(junk, make([]byte, size), 0o600), syscall.ENOSPC)
		status, _ := r.Bot.Get("/readyz")
		assert.Equal(t, http.StatusServiceUnavailable, status, "it should know before any delivery fails")
	}, func() { require.NoError(t, os.Remove(junk)) })
}
