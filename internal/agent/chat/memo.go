package chat

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/session"
)

// A memo is what is stored of a reply besides its text and its calls.
type memo struct {
	// Source stands for the API, the address and the model that wrote the reply.
	Source   string            `json:"source"`
	Calls    int               `json:"calls,omitempty"`
	Verbatim []json.RawMessage `json:"verbatim"`
}

func (a *Agent) source() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%t %q %q", a.cfg.Responses, a.cfg.BaseURL, a.cfg.Model)))[:32]
}

// readMemo gives an empty memo for text that is not one, such as another kind of agent's.
func readMemo(text string) (m memo) {
	if text == "" || json.Unmarshal([]byte(text), &m) != nil {
		return memo{}
	}
	return m
}

// remember has the session store what the server will want back of a reply.
func (c *conversation) remember(reply Reply) error {
	if !reply.Lasting || reply.Verbatim == nil || reply.Ending != Finished {
		c.turn.SetMemo("")
		return nil
	}
	data, err := json.Marshal(memo{c.source(), len(reply.Calls), reply.Verbatim})
	c.turn.SetMemo(string(data))
	return err
}

// history leaves out the memos of any other model, so that those never reach this one.
func (c *conversation) history(ctx context.Context) ([]session.Entry, error) {
	history, err := c.turn.History(ctx)
	source := c.source()
	for i, e := range history {
		if readMemo(e.Memo).Source != source {
			history[i].Memo = ""
		}
	}
	return history, err
}

// replyAt puts together the reply that begins a history, and counts its entries. Only a
// memo tells which calls came in one reply. It may count more calls than there are
// entries: a turn can be cut short, and a repeated write has no entry.
func replyAt(history []session.Entry) (reply Reply, results []session.Result, entries int) {
	m := readMemo(history[0].Memo)
	reply.Verbatim = m.Verbatim
	for i, e := range history {
		if i > 0 && (e.Kind != session.Called || e.Memo != "" || len(reply.Calls) >= m.Calls) {
			break
		}
		if entries++; e.Kind == session.Replied {
			reply.Text = e.Text
		} else {
			reply.Calls, results = append(reply.Calls, Call{Arguments: e.Arguments}), append(results, e.Result)
		}
	}
	return reply, results, entries
}

// withoutVerbatim returns the request with only plain replies, and whether that differs.
func (r Request) withoutVerbatim() (plain Request, differs bool) {
	r.Messages = slices.Clone(r.Messages)
	for i, m := range r.Messages {
		r.Messages[i].Verbatim, differs = nil, differs || m.Verbatim != nil
	}
	return r, differs
}
