package acp

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/countersign-dev/countersign/internal/backend"
)

const (
	notesPerMinute = 100 // the most lines of standard error that are logged in a minute
	// A longer line is left out whole: cutting it before it is redacted could split a secret.
	maxLine = 64 << 10
)

// A diary logs what a program writes: redacted, cut short and only so often.
type diary struct {
	log     *slog.Logger
	secrets backend.Secrets

	line []byte // of standard error, so far

	mu    sync.Mutex
	since time.Time
	notes int
}

// Write takes the program's standard error.
func (d *diary) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		if len(d.line) <= maxLine {
			d.line = append(d.line, part...)
		}
		if bytes.HasSuffix(part, []byte("\n")) {
			d.flush()
		}
	}
	return len(data), nil
}

func (d *diary) flush() {
	if len(bytes.TrimSpace(d.line)) > 0 {
		d.note("the agent's program wrote to standard error", string(d.line))
	}
	d.line = d.line[:0]
}

func (d *diary) note(what, text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.since) > time.Minute {
		d.since, d.notes = time.Now(), 0
	}
	if len(text) > maxLine {
		text = "(too long to log)"
	}
	switch d.notes++; {
	case d.notes <= notesPerMinute:
		d.log.Info(what, "text", fmt.Sprintf("%.1000s", strings.TrimSpace(d.secrets.Redact(text))))
	case d.notes == notesPerMinute+1:
		d.log.Warn("the agent's program writes too much; the rest of this minute is not logged")
	}
}
