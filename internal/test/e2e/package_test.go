//go:build integration && linux

package e2e

import (
	"debug/elf"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// runIn returns what a program that must succeed prints.
func runIn(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s: %s", argv, output)
	return string(output)
}

func TestPackagesRunOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	clone, installed, first, second := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	runIn(t, "../../..", "git", "clone", "--quiet", ".", clone)
	runIn(t, clone, "env", "GOBIN="+installed, "go", "install", "./cmd/countersign")
	for _, out := range []string{first, second} {
		// With -trimpath no dependency would come from the build cache.
		runIn(t, clone, "make", "dist", "VERSION=v1.2.3", "PLATFORMS=linux/"+runtime.GOARCH, "ARGS=-trimpath=false -out "+out)
	}
	require.NoError(t, os.RemoveAll(clone))

	name := "countersign_v1.2.3_linux_" + runtime.GOARCH
	assert.Equal(t, name+".tar.gz: OK\n", runIn(t, first, "sha256sum", "--check", filepath.Join(second, "SHA256SUMS")), "two builds must agree")
	runIn(t, first, "tar", "-xzf", name+".tar.gz")
	unpacked := filepath.Join(first, name)
	for _, file := range []string{"LICENSE", "completions/_countersign", "completions/countersign.fish"} {
		assert.FileExists(t, filepath.Join(unpacked, file))
	}
	assert.Contains(t, runIn(t, unpacked, "bash", "-c", "source completions/countersign.bash && complete -p countersign"), "__start_countersign")
	assert.Contains(t, runIn(t, unpacked, "./countersign", "version"), "countersign v1.2.3 (go")
	checkStatic(t, filepath.Join(unpacked, "countersign"))
	checkUnit(t, unpacked)

	for _, dir := range []string{installed, unpacked} {
		d := newDemo(t, "--listen", "127.0.0.1:0")
		d.cmd.Path = filepath.Join(dir, "countersign")
		assert.Contains(t, d.start().fetch(http.MethodGet, "", ""), "<title>")
		d.ask(rig.Support1, "refund ticket_id=TKT-2 amount_cents=24000", "Approve")
	}
}

func checkStatic(t *testing.T, path string) {
	binary, err := elf.Open(path)
	require.NoError(t, err)
	for _, segment := range binary.Progs {
		assert.NotEqual(t, elf.PT_INTERP, segment.Type, "it needs a dynamic loader")
	}
	require.NoError(t, binary.Close())
}

func checkUnit(t *testing.T, dir string) {
	path := filepath.Join(dir, "countersign.service")
	unit, err := os.ReadFile(path)
	require.NoError(t, err)
	// systemd looks for the programs. It also warns of what it would ignore.
	here := strings.NewReplacer("/usr/local/bin", dir, "/bin/kill", "/bin/true").Replace(string(unit))
	require.NoError(t, os.WriteFile(path, []byte(here), 0o600))
	assert.NotContains(t, runIn(t, dir, "systemd-analyze", "verify", path), "countersign.service")
	runIn(t, dir, "systemd-analyze", "security", "--offline=true", "--threshold=20", path) // an exposure of 2.0 out of 10
}
