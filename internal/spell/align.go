package spell

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// maxTableWidth bounds the padding. Wider rows would wrap and lose their alignment anyway.
const maxTableWidth = 120

// Align lays rows out for a fixed-width font, with a rule under the first.
func Align(rows [][]string) string {
	widths := columnWidths(rows)
	for i := range widths {
		widths[i] = min(widths[i], maxTableWidth/len(widths))
	}
	return alignTo(widths, rows)
}

// AlignAll is [Align] with no bound on the padding, for a caller that has checked the [Width].
func AlignAll(rows [][]string) string { return alignTo(columnWidths(rows), rows) }

// Width is that of a row from [AlignAll].
func Width(rows [][]string) (n int) {
	for _, w := range columnWidths(rows) {
		n += w + len(" | ")
	}
	return n - len(" | ")
}

func columnWidths(rows [][]string) (widths []int) {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 1)
			}
			widths[i] = max(widths[i], displayWidth(cell))
		}
	}
	return widths
}

func alignTo(widths []int, rows [][]string) string {
	var rule []string
	for i := range widths {
		rule = append(rule, strings.Repeat("-", widths[i]))
	}
	var out strings.Builder
	for n, row := range rows {
		for i, cell := range row {
			out.WriteString(cell)
			if i < len(row)-1 {
				out.WriteString(strings.Repeat(" ", max(0, widths[i]-displayWidth(cell))) + " | ")
			}
		}
		out.WriteByte('\n')
		if n == 0 {
			out.WriteString(strings.Join(rule, "-|-") + "\n")
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func displayWidth(text string) (n int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
