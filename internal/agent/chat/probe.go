package chat

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
)

// ErrKeyRefused stands in for the server's own words, which may quote part of the key.
var ErrKeyRefused = errors.New("the server refused the key")

// Probe makes one small request, as a turn would, and reports whether the model
// called the tool that it was told to. Its error may quote the server.
func (a *Agent) Probe(ctx context.Context) (callsTools bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, a.cfg.Timeout)
	defer cancel()
	reply, err := a.model.Complete(ctx, Request{
		System:   "You are testing a connection.",
		Tools:    []Tool{{Name: "ping", Description: "Tests the connection.", Schema: json.RawMessage(`{"type":"object","properties":{}}`)}},
		Messages: []Message{{Text: "Call the tool named ping, and say nothing."}},
	}, func(string) {})
	if server, ok := errors.AsType[*ServerError](err); ok && server.Status == http.StatusUnauthorized {
		return false, ErrKeyRefused
	}
	return len(reply.Calls) > 0, err
}
