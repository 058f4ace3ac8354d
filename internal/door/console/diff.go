package console

import "strings"

// A diffLine is a line of a diff, and the class that colours it.
type diffLine struct{ Class, Text string }

// diffLines divides the text of a span that is a diff.
func diffLines(diff string) (lines []diffLine) {
	for line := range strings.SplitSeq(diff, "\n") {
		var class string
		if strings.HasPrefix(line, "▌+") {
			class = "added"
		} else if strings.HasPrefix(line, "▌-") {
			class = "removed"
		}
		lines = append(lines, diffLine{class, line})
	}
	return lines
}
