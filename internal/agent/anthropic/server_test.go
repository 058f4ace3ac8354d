package anthropic_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A server is a scripted Messages API on loopback. It fails the test on any request
// that the real one would refuse, and keeps a prompt cache as that does.
type server struct {
	url string

	mu       sync.Mutex
	requests []request
	cache    map[string]bool
	signed   map[string]string // what each thinking block's signature covers
}

func newServer(t *testing.T, script func(request, *reply)) *server {
	s := &server{cache: map[string]bool{}, signed: map[string]string{}}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := request{header: r.Header}
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		a := &reply{ctx: r.Context(), w: w, server: s}
		if err := cmp.Or(decoder.Decode(&req), s.admit(r, &req)); !assert.NoError(t, err) {
			a.fail(http.StatusBadRequest, "invalid_request_error", err.Error())
			return
		}
		a.request = req
		script(req, a)
		if a.started && !a.over {
			a.stop(a.reason)
		}
	}))
	t.Cleanup(listener.Close)
	s.url = listener.URL
	return s
}

// bot starts a rig whose agent talks to s, with more of the agent's keys if given.
func (s *server) bot(t *testing.T, keys ...string) *rig.Rig {
	return rig.New(t, rig.Options{Edits: s.edits(append(keys, "api_key: "+rig.ModelKey)...)})
}

func (s *server) edits(keys ...string) []string {
	return []string{"kind: commands", strings.Join(append([]string{"kind: anthropic", "model: scripted", "base_url: " + s.url}, keys...), "\n  ")}
}

func (s *server) all() []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *server) newest() request { return s.all()[len(s.all())-1] }

func (s *server) admit(r *http.Request, req *request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.URL.Path != "/v1/messages" || r.Header.Get("Anthropic-Version") == "" {
		return fmt.Errorf("not a request to the Messages API: %s", r.URL)
	}
	if err := cmp.Or(req.check(), req.checkThinking(s.signed)); err != nil {
		return err
	}
	req.number, req.cached = len(s.requests)+1, req.useCache(s.cache)
	s.requests = append(s.requests, *req)
	return nil
}

// What every reply costs: uncached, written to the cache, read from it, and output.
const replyTokens = 1 + 20 + 300 + 4000

// A reply is an answer in the making.
type reply struct {
	ctx     context.Context
	w       http.ResponseWriter
	server  *server
	request request

	blocks        []block
	reason        string
	started, over bool
}

func (a *reply) event(kind, format string, args ...any) {
	if !a.started {
		a.started, a.reason = true, "end_turn"
		a.w.Header().Set("Content-Type", "text/event-stream")
		a.event("message_start", `,"message":{"id":"msg_1","type":"message","role":"assistant","content":[],`+
			`"usage":{"input_tokens":1,"cache_creation_input_tokens":20,"cache_read_input_tokens":300,"output_tokens":1}}`)
		a.event("ping", "")
	}
	_, _ = fmt.Fprintf(a.w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, fmt.Sprintf(format, args...)) // the bot may have hung up
	_ = http.NewResponseController(a.w).Flush()
}

func (a *reply) open(start string) {
	a.event("content_block_start", `,"index":%d,"content_block":%s`, len(a.blocks), start)
}

func (a *reply) delta(kind, key, value string) {
	quoted, _ := json.Marshal(value)
	a.event("content_block_delta", `,"index":%d,"delta":{"type":%q,%q:%s}`, len(a.blocks), kind, key, quoted)
}

func (a *reply) close(b block) {
	a.event("content_block_stop", `,"index":%d`, len(a.blocks))
	a.blocks = append(a.blocks, b)
}

func (a *reply) say(text string) {
	a.open(`{"type":"text","text":""}`)
	a.delta("text_delta", "text", text)
	a.close(block{Type: "text", Text: text})
}

func (a *reply) call(name, arguments string) {
	id := fmt.Sprintf("toolu_%d_%d", a.request.number, len(a.blocks))
	a.open(fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, name))
	a.delta("input_json_delta", "partial_json", arguments[:len(arguments)/2])
	a.delta("input_json_delta", "partial_json", arguments[len(arguments)/2:])
	a.close(block{Type: "tool_use", ID: id, Name: name, Input: json.RawMessage(cmp.Or(arguments, "{}"))})
	a.reason = "tool_use"
}

func (a *reply) think(text string) {
	signature := fmt.Sprintf("signature_%d_%d", a.request.number, len(a.blocks))
	a.open(`{"type":"thinking","thinking":"","signature":""}`)
	a.delta("thinking_delta", "thinking", text)
	a.delta("signature_delta", "signature", signature)
	a.close(block{Type: "thinking", Thinking: &text, Signature: signature})
}

func (a *reply) thinkInSecret() {
	a.open(`{"type":"redacted_thinking","data":"opaque"}`)
	a.close(block{Type: "redacted_thinking", Data: "opaque"})
}

func (a *reply) stop(reason string) {
	if i := slices.IndexFunc(a.blocks, func(b block) bool { return b.Signature != "" }); i >= 0 {
		a.server.mu.Lock()
		a.server.signed[a.blocks[i].Signature] = a.request.covered(len(a.request.Messages), slices.DeleteFunc(slices.Clone(a.blocks), block.blank))
		a.server.mu.Unlock()
	}
	a.event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":4000}`, reason)
	a.event("message_stop", "")
	a.over = true
}

// fail answers with an error, which is an event once the stream has begun.
func (a *reply) fail(status int, kind, message string) {
	detail := fmt.Sprintf(`,"error":{"type":%q,"message":%q}`, kind, message)
	if a.over = true; a.started {
		a.event("error", "%s", detail)
	} else {
		http.Error(a.w, `{"type":"error"`+detail+"}", status)
	}
}
