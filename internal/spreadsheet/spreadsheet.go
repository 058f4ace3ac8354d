// Package spreadsheet writes CSV whose cells a spreadsheet will not run as formulas or
// convert to numbers.
package spreadsheet

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	// ByteOrderMark starts a file. Without it, Excel reads the file in the system's code page.
	ByteOrderMark = "\ufeff"
	// Excel holds 32,767 characters in a cell, and spills the rest into cells of their own.
	maxCell   = 32000
	maxDigits = 15

	formulaStarts = "=+-@＝＋－＠"
)

// Row quotes every cell, which encoding/csv cannot: an import that also splits
// at spaces or semicolons then leaves them whole.
func Row(cells []string) string {
	quoted := make([]string, len(cells))
	for i, text := range cells {
		quoted[i] = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ",") + "\r\n"
}

var (
	// A spreadsheet would round these, drop their zeros or take them for dates.
	numberLike  = regexp.MustCompile(`^[\d\s.,:/%$()eE+-]*\d[\d\s.,:/%$()eE+-]*$`)
	smallNumber = regexp.MustCompile(`^(0|[1-9]\d{0,10})$`)
	plainNumber = regexp.MustCompile(`^-?\d{1,11}(\.\d+)?$`)
)

// KeepsNumber reports whether a number needs no [Cell]: a spreadsheet has room for all its digits.
func KeepsNumber(number string) bool {
	return plainNumber.MatchString(number) && len(strings.TrimPrefix(number, "-")) <= maxDigits+len(".")
}

// Cell returns text on one line, with nothing hidden and nothing that a spreadsheet
// would run or convert. Its escapes are JSON's, so JSON stays valid. cutMark ends
// text that is too long for a cell.
func Cell(text, cutMark string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case out.Len() > maxCell:
			return asText(out.String() + cutMark)
		case r == '\n':
			out.WriteString(`\n`)
		// Where the list separator is a semicolon, Excel starts a cell there, quoted or not.
		case invisible(r), r == ';' && startsFormula(text[i+1:]):
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		default:
			out.WriteRune(r)
		}
	}
	return asText(out.String())
}

func invisible(r rune) bool {
	const brailleBlank = 0x2800
	return !unicode.IsPrint(r) || r == brailleBlank || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// asText also marks what begins with the mark, so that taking one off is always right.
func asText(text string) string {
	if startsFormula(text) || strings.HasPrefix(text, "'") || numberLike.MatchString(text) && !smallNumber.MatchString(text) {
		return "'" + text
	}
	return text
}

func startsFormula(text string) bool {
	for _, r := range text {
		if r != '"' && !unicode.IsSpace(r) {
			return strings.ContainsRune(formulaStarts, r)
		}
	}
	return false
}
