package mutants

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../../.."

var release = flag.Bool("mutants", false, "compile and test each mutant, which takes minutes")

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, name))
	require.NoError(t, err)
	return string(data)
}

func TestTheTableFitsTheCodeAndTheManual(t *testing.T) {
	manual, covered := read(t, "docs/concepts/security.md"), map[string]bool{}
	for _, m := range mutants {
		covered[m.guarantee] = true
		assert.Equal(t, 1, strings.Count(read(t, m.file), m.check), "%s: %q", m.file, m.check)
		row := regexp.MustCompile(`(?m)^\| ` + m.guarantee + ` \|.*`).FindString(manual)
		assert.Contains(t, row, "`"+m.file+"`")
		assert.Contains(t, row, "`"+m.test+"`")

		tests, err := filepath.Glob(filepath.Join(root, m.pkg, "*_test.go"))
		require.NoError(t, err)
		var source strings.Builder
		for _, file := range tests {
			source.WriteString(read(t, filepath.Join(m.pkg, filepath.Base(file))))
		}
		assert.True(t, strings.Contains(source.String(), "func "+m.test+"("), "%s has no %s", m.pkg, m.test)
	}
	assert.Len(t, covered, 14)
}

func TestEachMutantIsCaught(t *testing.T) {
	if !*release {
		t.Skip("run `make mutants`")
	}
	for i, m := range mutants {
		t.Run(fmt.Sprintf("%s-%d", m.guarantee, i), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			original, err := filepath.Abs(filepath.Join(root, m.file))
			require.NoError(t, err)
			mutated, overlay := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
			require.NoError(t, os.WriteFile(mutated, []byte(strings.Replace(read(t, m.file), m.check, m.broken, 1)), 0o600))
			data, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{original: mutated}})
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(overlay, data, 0o600))

			run := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-vet=off", "-failfast", "-run", "^"+m.test+"$", "./"+m.pkg)
			// Through the environment it also reaches the binary that a test builds.
			run.Dir, run.Env = root, append(os.Environ(), "GOFLAGS=-overlay="+overlay)
			output, _ := run.CombinedOutput()
			// One that merely fails to compile proves nothing.
			assert.Contains(t, string(output), "--- FAIL: "+m.test, "%s without %q", m.file, m.check)
		})
	}
}
