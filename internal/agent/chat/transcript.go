package chat

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/session"
)

// rebuild replaces the request's messages with a history. That may begin or end in
// the middle of a turn, where a provider expects the user to speak.
func (r *Request) rebuild(history []session.Entry) {
	r.Messages = nil
	for rest := history; len(rest) > 0; {
		e, entries := rest[0], 1
		if len(r.Messages) == 0 && (e.Kind == session.Replied || e.Kind == session.Called) {
			r.tell(note("The start of this thread is not shown."))
		}
		if e.Kind == session.Replied || e.Kind == session.Called {
			var reply Reply
			var results []session.Result
			reply, results, entries = replyAt(rest)
			r.replied(reply, results)
		} else {
			r.show(e)
		}
		rest = rest[entries:]
	}
	if last := len(history) - 1; last >= 0 && history[last].Kind == session.Replied {
		r.tell(note("You were interrupted. Go on from there."))
	}
}

func (r *Request) tell(line string) { r.Messages = append(r.Messages, Message{Text: line}) }

// replied adds a reply, with a result for each of its calls.
func (r *Request) replied(reply Reply, results []session.Result) {
	m := Message{FromModel: true}
	if strings.TrimSpace(reply.Text) != "" {
		m.Text = reply.Text
	}
	// A server may refuse calls in a request that has no tools, so there they are lines.
	asCalls := len(r.Tools) > 0
	if asCalls {
		m.Verbatim = reply.Verbatim
		for i, call := range reply.Calls {
			m.Calls = append(m.Calls, answered(call, results[i]))
		}
	}
	if m.Text != "" || len(m.Calls) > 0 {
		r.Messages = append(r.Messages, m)
	}
	if !asCalls {
		for i, call := range reply.Calls {
			r.tell(Line(session.Entry{Kind: session.Called, Arguments: call.Arguments, Result: results[i]}))
		}
	}
}

var toolName = regexp.MustCompile(`^[\w-]{1,64}$`)

// answered mends a malformed call, which servers would otherwise refuse in every later turn.
func answered(call Call, result session.Result) Call {
	call.Name, call.Result = result.Action, ResultLine(result)
	if !toolName.MatchString(call.Name) {
		call.Name = "unknown"
	}
	if arguments := jsontext.Value(call.Arguments); !arguments.IsValid() || arguments.Kind() != '{' {
		call.Arguments = "{}"
	}
	return call
}
