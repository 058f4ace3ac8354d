package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

var binary string

// Main builds the program, runs a package's tests and cleans up. Under the race
// detector it builds the program with it too.
func Main(m *testing.M) int {
	info, ok := debug.ReadBuildInfo()
	return buildAndRun(m, ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}))
}

// MainWithoutRace is [Main] for tests of the program's memory, which the race detector multiplies.
func MainWithoutRace(m *testing.M) int { return buildAndRun(m, false) }

func buildAndRun(m *testing.M, race bool) int {
	dir, err := os.MkdirTemp("", "countersign-bin-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "countersign")

	args := []string{"build", "-o", binary}
	if race {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, "github.com/countersign-dev/countersign/cmd/countersign")...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "cannot build countersign: %v\n%s", err, output)
		return 1
	}
	return m.Run()
}

// Binary returns the path of the built program.
func Binary(t testing.TB) string {
	t.Helper()
	require.NotEmpty(t, binary, "this package's TestMain must call rig.Main")
	return binary
}
