package wire

import (
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/session"
)

// A Session is one as the command line prints it.
type Session struct {
	ID           string    `json:"id"`
	Thread       string    `json:"thread"`
	Address      string    `json:"address,omitempty"`
	Predecessor  string    `json:"predecessor,omitempty"`
	Owner        string    `json:"owner"`
	Invited      []string  `json:"invited"`
	Requesters   []string  `json:"requesters"`
	Agent        string    `json:"agent,omitempty"` // an outside one
	Conversation string    `json:"conversation,omitempty"`
	Started      time.Time `json:"started"`
	Ended        time.Time `json:"ended,omitzero"`
	History      []Entry   `json:"history,omitempty"`
}

// An Entry is one step of a session.
type Entry struct {
	Time      time.Time       `json:"time"`
	Kind      session.Kind    `json:"kind"`
	Person    string          `json:"person,omitempty"`
	Text      string          `json:"text,omitempty"`
	Action    string          `json:"action,omitempty"`
	Arguments string          `json:"arguments,omitempty"` // as the agent wrote them
	Request   string          `json:"request,omitempty"`
	State     approvals.State `json:"state,omitempty"`
	Reason    string          `json:"reason,omitempty"`
}

// SessionOf leaves out quotes and what actions returned.
func SessionOf(s session.Summary, history []session.Entry) Session {
	w := Session{
		ID: s.ID, Thread: s.Thread, Address: s.Address, Predecessor: s.Predecessor, Owner: s.Owner, Invited: s.Invited,
		Requesters: s.Requesters, Agent: s.Outsider, Conversation: s.Conversation, Started: s.Started, Ended: s.Ended,
	}
	for _, e := range history {
		w.History = append(w.History, Entry{e.Time, e.Kind, e.Person, e.Text, e.Result.Action, e.Arguments, e.Result.Request, e.Result.State, e.Result.Reason})
	}
	return w
}
