package commands

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// maxShown is in characters. It keeps a result to about one message.
const maxShown = 2500

// returned shows what a read returned. The answer to a write may hold a new secret, and is not for the thread.
func returned(actions []*approvals.Action, action string, data json.RawMessage) string {
	if shown := rows(data); shown != "" {
		return shown
	}
	for _, a := range actions {
		if a.Name() == action && a.Reads() {
			return value(data)
		}
	}
	return ""
}

// value shows the result of a call or a command.
func value(data json.RawMessage) string {
	var indented bytes.Buffer
	if json.Indent(&indented, data, "", "  ") != nil {
		return "" // there is none
	}
	shown := indented.String()
	if shown == "null" || shown == "[]" || shown == "{}" || shown == `""` {
		return " It found nothing."
	}
	if text := ""; json.Unmarshal(data, &text) == nil && !strings.Contains(text, "```") {
		shown = text
	}
	if all := []rune(shown); len(all) > maxShown {
		return codeBlock(string(all[:maxShown])) + fmt.Sprintf("\n\nThat is the first %d of %d characters. An admin can keep less of it with `select`.", maxShown, len(all))
	}
	return codeBlock(shown)
}

// codeBlock takes text in which no line starts with three backticks, as none of JSON does.
func codeBlock(text string) string { return "\n\n```\n" + text + "\n```" }

// rows shows the result of a query.
func rows(data json.RawMessage) string {
	var result struct {
		Rows      *[]json.RawMessage `json:"rows"`
		Truncated bool               `json:"truncated"`
		Note      string             `json:"note"`
	}
	if json.Unmarshal(data, &result) != nil || result.Rows == nil {
		return ""
	}
	if len(*result.Rows) == 0 && result.Truncated { // as the first release stored it
		return " Its first row is too large to show."
	} else if len(*result.Rows) == 0 {
		return " It found nothing."
	}
	var shown bytes.Buffer
	for _, row := range *result.Rows {
		_ = json.Indent(&shown, row, "", "  ") // it has just been parsed
		shown.WriteByte('\n')
	}
	text := codeBlock(strings.TrimSuffix(shown.String(), "\n"))
	if result.Truncated && result.Note != "" {
		text += "\n\n" + escape(result.Note)
	} else if result.Truncated {
		text += "\n\nThere are more rows than these."
	}
	return text
}
