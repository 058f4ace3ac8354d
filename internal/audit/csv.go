package audit

import (
	"encoding/hex"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/internal/spreadsheet"
)

// columns are the fields that get one each. The rest share "other", as JSON.
var columns = []string{
	"time", "event", "action", "request", "person", "account", "requesters", "approvers", "choice", "refusal", "reason",
	"route", "rule", "policy_version", "thread", "session", "arguments", "facts",
}

// laterColumns follow "other" and "hash", so that no column of an earlier release moves.
var laterColumns = []string{"plan", "item", "step"}

func writeHeadings(w io.Writer) error {
	if _, err := io.WriteString(w, spreadsheet.ByteOrderMark); err != nil {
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

func writeCells(w io.Writer, cells []string) error {
	_, err := io.WriteString(w, spreadsheet.Row(cells))
	return err
}

func cell(text string) string {
	return spreadsheet.Cell(text, "… [cut: the JSON Lines export has it whole]")
}
