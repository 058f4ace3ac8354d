package backend

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/memory"
)

const (
	// MaxOutput is the most that is read of what a command or a tool says.
	MaxOutput = 1 << 20

	// maxResultText leaves room for escapes within what is kept of a result.
	maxResultText = 48 << 10
)

// An Output is what a command or a tool said. It stands for null if it is blank, for
// JSON if it parses, and otherwise for a string without its last line break.
type Output struct {
	Text string
	// AsText keeps it a string even if it is blank or parses, as 1.10 and 12e3 would.
	AsText  bool
	Secrets Secrets
}

// Fact is never cut short, since a change in the part left out would go unseen.
func (o Output) Fact() (json.RawMessage, error) {
	if len(o.Text) > MaxOutput {
		return nil, &approvals.Failure{Reason: fmt.Sprintf("the output is over %d MiB", MaxOutput>>20)}
	}
	return o.value(false), nil
}

// Result cuts long text short, and says so in it.
func (o Output) Result() json.RawMessage {
	o.AsText = o.AsText || len(o.Text) > MaxOutput
	return o.value(true)
}

func (o Output) value(cut bool) json.RawMessage {
	defer memory.Take("output", RedactionCost*min(len(o.Text), MaxOutput))()
	if !o.AsText {
		if strings.TrimSpace(o.Text) == "" {
			return json.RawMessage("null")
		}
		if value, err := o.Secrets.RedactJSON([]byte(o.Text)); err == nil {
			return value
		}
	}
	text := strings.TrimSuffix(o.Secrets.Redact(o.Text), "\n")
	if cut && len(text) > maxResultText {
		text = text[:maxResultText] + "\n[the rest is left out]"
	}
	return marshal(strings.ToValidUTF8(text, "\uFFFD"))
}
