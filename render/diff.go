package render

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// diffEdge opens each line of a diff, and is spelled out anywhere else in it. A bare + or -
// would not do: where a narrow screen wraps a line, any text can come to stand in that place.
// Nor would a thin bar, which looks like the | of any keyboard.
const diffEdge = '▌'

// likeDiffEdge matches it, and the other blocks and heavy bars.
var likeDiffEdge = regexp.MustCompile(`[\x{2503}\x{2580}-\x{25AE}\x{2759}\x{275A}]`)

// diffLine words a field that holds a diff.
func diffLine(f approvals.Field) Line {
	var lines []string
	marks := map[byte]int{}
	for line := range strings.Lines(f.Spans[0].Text) {
		mark, text := line[0], strings.TrimSuffix(line[1:], "\n")
		switch marks[mark]++; {
		case mark == '\\' && len(lines) > 0:
			lines[len(lines)-1] += "⟨no newline⟩"
		case mark == '@':
			lines = append(lines, fmt.Sprintf("%c  ⟨%s⟩", diffEdge, spell.Line(text)))
		default:
			lines = append(lines, strings.TrimRight(fmt.Sprintf("%c%c %s", diffEdge, mark, spellDiffText(text)), " "))
		}
	}
	return newLine(spell.Line(f.Label), serverText(diffSummary(marks['-'], marks['+'])),
		Span{Text: strings.Join(lines, "\n"), Author: f.Spans[0].Author, Diff: true})
}

// spellDiffText keeps indentation, which can be seen, and spells out the spaces that end a line.
func spellDiffText(text string) string {
	body := strings.TrimRight(text, " ")
	spelled := spell.Line(body)
	if body != text {
		spelled += spell.Value(text[len(body):])
	}
	return likeDiffEdge.ReplaceAllStringFunc(spelled, func(block string) string { return fmt.Sprintf("⟨%U⟩", []rune(block)[0]) })
}

func diffSummary(removed, added int) string {
	switch {
	case removed == 0 && added == 0:
		return "no change "
	case removed == 0:
		return count(added, "line") + " added "
	case added == 0:
		return count(removed, "line") + " removed "
	}
	return fmt.Sprintf("%s removed, %d added ", count(removed, "line"), added)
}
