package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/session"
)

// ErrKeyRefused stands in for the server's own words, which may quote part of the key.
var ErrKeyRefused = errors.New("the server refused the key")

const probing = "You are testing a connection."

// Probe offers the model the actions as a turn would, tells it to call a tool, and sends
// it a result. It reports whether the model made a call. No action runs, whatever is
// called. Its error may quote the server, without the secrets.
func (a *Agent) Probe(ctx context.Context, actions []*approvals.Action) (callsTools bool, err error) {
	ping := Tool{Name: "ping", Description: "Tests the connection.", Schema: json.RawMessage(`{"type":"object","properties":{}}`)}
	tools := a.withPlan(toolsOf(actions), actions)
	for slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == ping.Name }) {
		ping.Name += "_test"
	}
	request := Request{System: probing, Tools: slices.Insert(tools, 0, ping)}
	request.tell("Call the tool named " + ping.Name + " once. When you have its result, reply with one word.")
	reply, err := a.probeOnce(ctx, request)
	if err != nil || len(reply.Calls) == 0 {
		return false, err
	}
	var results []session.Result
	for _, call := range reply.Calls {
		results = append(results, session.Result{Action: call.Name, State: approvals.Applied})
	}
	request.replied(reply, results)
	if _, err := a.probeOnce(ctx, request); err != nil {
		return true, fmt.Errorf("it called a tool, but failed when given the result: %w", err)
	}
	return true, nil
}

// ProbeFile reports whether the model's server takes a file. Its error is like that of [Agent.Probe].
func (a *Agent) ProbeFile(ctx context.Context, data []byte, mediaType string) error {
	file := File{Media: session.Media{Type: mediaType, Size: len(data)}}
	file.fill(data)
	_, err := a.probeOnce(ctx, Request{System: probing, Messages: []Message{{Files: []File{file}, Text: "Reply with one word."}}})
	return err
}

func (a *Agent) probeOnce(ctx context.Context, request Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, a.cfg.Timeout)
	defer cancel()
	reply, err := a.call(ctx, request, func(string) {})
	if server, ok := errors.AsType[*ServerError](err); ok && server.Status == http.StatusUnauthorized {
		return reply, ErrKeyRefused
	} else if err != nil {
		return reply, a.redact(err)
	}
	return reply, nil
}
