package session

import (
	"context"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// noteEntry notes what an entry gives the agent. Package approvals notes the outcomes, and
// [Service.admit] what people type.
func (t *thread) noteEntry(tx *store.Tx, e entry) {
	if e.Kind == Asked {
		provenance.NoteUntrusted(tx, t.ID, "a question from "+e.Person, e.Text)
	}
	t.noteQuotes(tx, e.Quotes)
}

func (t *thread) noteQuotes(tx *store.Tx, quotes []Quote) {
	var earlier, attached []string
	for _, q := range quotes {
		switch {
		case q.Title == "" && q.Text == "": // it only says, in the server's words, what was left out
		case q.Message != "":
			earlier = append(earlier, q.Title, q.Text)
		default:
			attached = append(attached, q.Title, q.Text)
		}
	}
	provenance.NoteUntrusted(tx, t.ID, "an earlier message in the thread", earlier...)
	provenance.NoteUntrusted(tx, t.ID, "a file, an attachment or an app's post", attached...)
}

// checkBeforeReading comes before the agent is given anything in a turn. Someone may have joined
// a labelled thread's conversation, and the agent knows more than it has said there.
func (t *Turn) checkBeforeReading(ctx context.Context, read provenance.Thread) error {
	if t.agent.Unwatched && (!read.Incomplete || !read.Untrusted) {
		if err := t.update(ctx, func(tx *store.Tx, th *thread) { provenance.NoteUnwatched(tx, th.ID) }); err != nil {
			return err
		}
	}
	refusal, err := t.service.cfg.Approvals.CheckReaders(ctx, approvals.Origin{Channel: t.channel}, read.Labels)
	if refusal != "" {
		return Fault(refusal)
	}
	return err
}
