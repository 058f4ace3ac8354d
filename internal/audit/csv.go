package audit

import (
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// Without a byteOrderMark, Excel reads a file in the system's code page.
	byteOrderMark = "\ufeff"
	// Excel holds 32,767 characters in a cell, and spills the rest into cells of their own.
	maxCell = 32000
	cutMark = "… [cut: the JSON Lines export has it whole]"

	formulaStarts = "=+-@＝＋－＠"
)

// columns are the fields that get one each. The rest share "other", as JSON.
var columns = []string{
	"time", "event", "action", "request", "person", "account", "requesters", "approvers", "choice", "refusal", "reason",
	"route", "rule", "policy_version", "thread", "session", "arguments", "facts",
}

// laterColumns follow "other" and "hash", so that no column of an earlier release moves.
var laterColumns = []string{"plan", "item", "step"}

func writeHeadings(w io.Writer) error {
	if _, err := io.WriteString(w, byteOrderMark); err != nil {
		return err
	}
	return writeCells(w, slices.Concat([]string{"seq"}, columns, []string{"other", "hash"}, laterColumns))
}

func writeRow(w io.Writer, r Record) error {
	other := maps.Clone(r.fields)
	for _, field := range slices.Concat(columns, laterColumns) {
		delete(other, field)
	}
	var rest []byte
	if len(other) > 0 {
		var err error
		if rest, err = json.Marshal(other, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
	}
	return writeCells(w, slices.Concat(
		[]string{strconv.FormatUint(r.Seq, 10)}, r.cells(columns), []string{cell(string(rest)), cell(hex.EncodeToString(r.Hash))}, r.cells(laterColumns),
	))
}

func (r Record) cells(fields []string) (cells []string) {
	for _, field := range fields {
		text := r.Text(field)
		if list := r.List(field); list != nil {
			text = strings.ReplaceAll(strings.Join(list, ", "), `\`, `\\`) // as JSON has it already
		}
		cells = append(cells, cell(text))
	}
	return cells
}

// writeCells quotes every cell, which encoding/csv cannot: an import that also splits
// at spaces or semicolons then leaves them whole.
func writeCells(w io.Writer, cells []string) error {
	for i, text := range cells {
		cells[i] = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	_, err := io.WriteString(w, strings.Join(cells, ",")+"\r\n")
	return err
}

var (
	// A spreadsheet would round these, drop their zeros or take them for dates.
	numberLike  = regexp.MustCompile(`^[\d\s.,:/%$()eE+-]*\d[\d\s.,:/%$()eE+-]*$`)
	smallNumber = regexp.MustCompile(`^(0|[1-9]\d{0,10})$`)
)

// cell returns text on one line, with nothing hidden and nothing that a spreadsheet
// would run or convert. Its escapes are JSON's, so JSON stays valid.
func cell(text string) string {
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
