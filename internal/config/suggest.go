package config

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// suggest advises on a name that is not among the known ones.
func suggest(name string, known []string) string {
	const maxListed = 12
	switch meant := closest(name, known); {
	case meant != "":
		return fmt.Sprintf("did you mean %q?", meant)
	case strings.Contains(name, ","):
		return "write several as a list: [a, b]"
	case len(known) == 0:
		return "none is defined yet"
	case len(known) > maxListed:
		return "check the spelling"
	}
	return "choose from " + strings.Join(known, ", ")
}

// closest returns the candidate that name is a likely slip for, if there is one.
func closest(name string, candidates []string) (best string) {
	typed := []rune(fold(name))
	least := min(len(typed)/3, 2) + 1
	for _, candidate := range candidates {
		meant := []rune(fold(candidate))
		if len(typed)-len(meant) >= least || len(meant)-len(typed) >= least {
			continue
		}
		if d := distance(typed, meant); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// fold keeps only letters and digits, in lower case.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(text))
}

// distance counts the insertions, deletions, changes and swaps between a and b.
func distance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], d[i-2][j-2]+1)
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
