package chat

import (
	"context"
	"encoding/json"
)

// A Model is one provider's API.
type Model interface {
	// Complete makes one call, without waiting out a failure, and gives draft all the text so far
	// as that grows. Even with an error, the reply holds what has to be paid for.
	Complete(ctx context.Context, request Request, draft func(string)) (Reply, error)
}

// A Request is one prompt. Its first message is the server's, and it ends with
// another or with the result of a call.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
}

// A Tool is an action as a model sees it, or the tool that proposes a plan.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage

	plan bool
}

// A Message is a line from the server, or something that the model said and called.
// Neighbours may have the same author, and Text is either empty or more than spaces.
type Message struct {
	FromModel bool
	Text      string
	// Files come before Text, and only in the server's messages.
	Files []File
	Calls []Call
	// Verbatim is a [Reply]'s. Calls may then be fewer than the reply had.
	Verbatim []json.RawMessage
}

// A Call is a use of a tool. In a [Request] it has a Result, a well-formed Name, and
// Arguments that are a JSON object.
type Call struct {
	ID        string // the provider's, which the history does not keep
	Name      string
	Arguments string
	Result    string
}

// A Reply is a model's answer to one request.
type Reply struct {
	Text   string
	Calls  []Call
	Ending Ending
	// Tokens counts the prompt, cached or not, and the answer. Zero is not known.
	Tokens int
	// Verbatim is the reply's parts, if the provider needs them back with the results.
	Verbatim []json.RawMessage
	// Lasting has Verbatim stored, and sent back in later turns too. Otherwise it goes
	// back only for as long as all that came before it is unchanged.
	Lasting bool
}

// An Ending says why a model stopped.
type Ending int

// The endings. Only the calls of a finished reply are made.
const (
	Finished Ending = iota
	CutOff
	Declined
	StillThinking // its text opens a block of thinking and never closes it
)

// bytesPerToken errs towards too many tokens: prose has about four, and JSON fewer.
const bytesPerToken = 3

func (m Message) size() int {
	size := len(m.Text) + sizeOf(m.Files)
	for _, part := range m.Verbatim {
		size += len(part)
	}
	for _, c := range m.Calls {
		size += len(c.Name) + len(c.Arguments) + len(c.Result)
	}
	return size
}

func (r Request) size() int {
	size := len(r.System)
	for _, t := range r.Tools {
		size += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	for _, m := range r.Messages {
		size += m.size()
	}
	return size
}

// cost estimates where the server did not count. A call that gave nothing is free.
func (r Reply) cost(of Request, failed bool) int {
	size := Message{Text: r.Text, Calls: r.Calls, Verbatim: r.Verbatim}.size()
	if r.Tokens > 0 || failed && size == 0 {
		return r.Tokens
	}
	return (of.size() + size) / bytesPerToken
}
