package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/spell"
)

// An output prints a command's result for people, or with --json for programs.
type output struct {
	cmd    *cobra.Command
	asJSON *bool
}

func outputOf(cmd *cobra.Command) output {
	return output{cmd, cmd.Flags().Bool("json", false, "print JSON")}
}

// emit prints value as JSON, or else text, which must be inert already.
func emit[T any](o output, value T, text string) error {
	if *o.asJSON {
		data, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		text = inASCII(string(data)) + "\n"
	}
	_, err := io.WriteString(o.cmd.OutOrStdout(), text)
	return err
}

// inASCII is the same JSON, with nothing left that a terminal would hide or obey.
func inASCII(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r < unicode.MaxASCII {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// columns aligns rows of anyone's text.
func columns(rows [][]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = spell.Line(cell)
		}
		_, _ = fmt.Fprintln(w, strings.Join(cells, "\t")) // a Builder takes everything
	}
	_ = w.Flush()
	return out.String()
}

// listing is a table under head, or the sentence none.
func listing(none string, head []string, rows [][]string) string {
	if len(rows) == 0 {
		return none + "\n"
	}
	return columns(append([][]string{head}, rows...))
}

func minute(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04Z")
}
