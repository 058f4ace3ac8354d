package card

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// The library gives up on the shortest diff when there are many changes, so the texts are long.
func TestADiffTurnsBeforeIntoAfter(t *testing.T) {
	line := rapid.SampledFrom([]string{"a\n", "b\n", "\n", "+a\n", "-a\n", "@2 unchanged lines\n", "\\no newline\n", "a\r\n", "c"})
	rapid.Check(t, func(t *rapid.T) {
		text := func(name string) string {
			n := rapid.SampledFrom([]int{0, 1, 5, 200}).Draw(t, name+" size")
			return strings.Join(rapid.SliceOfN(line, n, n+3).Draw(t, name), "")
		}
		start, end := text("start"), text("end")
		before, after := start+text("old")+end, start+text("new")+end
		diff, whole := compare(before, after)

		known := slices.Collect(strings.Lines(before))
		var old, now []string
		lines := slices.Collect(strings.Lines(diff))
		for i, line := range lines {
			content := []string{line[1:]}
			if i+1 < len(lines) && lines[i+1][0] == '\\' {
				content[0] = strings.TrimSuffix(content[0], "\n")
			}
			if line[0] == '@' {
				var skipped int
				_, err := fmt.Sscanf(line, "@%d", &skipped)
				require.NoError(t, err)
				require.False(t, whole)
				content = known[len(old) : len(old)+skipped]
			}
			if strings.Contains(" @-", line[:1]) {
				old = append(old, content...)
			}
			if strings.Contains(" @+", line[:1]) {
				now = append(now, content...)
			}
		}
		require.Equal(t, before, strings.Join(old, ""))
		require.Equal(t, after, strings.Join(now, ""))
	})
}
