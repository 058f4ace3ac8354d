package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// An apiCall is a write that a stand-in received.
type apiCall struct {
	method, uri, body string
	header            http.Header
}

// A standIn is an API on loopback that keeps every write sent to it.
type standIn struct {
	*httptest.Server
	arrived chan apiCall

	mu     sync.Mutex
	writes []apiCall
}

// newStandIn must come before the rig, so that the bot has hung up when it closes.
func newStandIn(t *testing.T, handler http.HandlerFunc) *standIn {
	s := &standIn{arrived: make(chan apiCall, 100)}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(strings.NewReader(string(body)))
			call := apiCall{r.Method, r.RequestURI, string(body), r.Header.Clone()}
			s.mu.Lock()
			s.writes = append(s.writes, call)
			s.mu.Unlock()
			s.arrived <- call
		}
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *standIn) calls() []apiCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

func (s *standIn) next(t *testing.T, r *rig.Rig) (call apiCall) {
	t.Helper()
	select {
	case call = <-s.arrived:
	case <-r.Context().Done():
		t.Fatal("no call arrived")
	}
	return call
}

func respond(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

// httpExample runs a configuration from docs/examples, with NAME=value pairs added to the
// environment. Its base URL has no default, so it can reach only what the test names.
func httpExample(t *testing.T, name string, opts rig.Options, env ...string) *rig.Rig {
	t.Helper()
	edits, model := opts.Edits, opts.Model
	opts.Edits, opts.Stopped = nil, true
	r := rig.New(t, opts)
	text, err := os.ReadFile(filepath.Join("..", "..", "..", "docs", "examples", name))
	require.NoError(t, err)
	if r.Env["STORE_URL"] != "" {
		text = append(text, "\nstore: {postgres: '${STORE_URL}'}\n"...)
	}
	if model != nil {
		text = append(text, "\nagent: {kind: openai, model: scripted, base_url: '"+model.URL+"', api_key: "+rig.ModelKey+"}\n"...)
	}
	require.NoError(t, os.WriteFile(r.ConfigPath, text, 0o600))
	r.Edit(edits...)
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		r.Env[name] = value
	}
	r.Start()
	return r
}

func TestHTTPSecretsReachNobodyThoughTheTargetRepeatsThem(t *testing.T) {
	t.Parallel()
	secrets := []string{"dummy-bearer-1", "dummy-header-2", "dummy-path-3", "dummy/query-4", "dummy-body-5", "dummy-literal-6"}
	api := newStandIn(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		echo := strings.Join([]string{r.Header.Get("Authorization"), r.Header.Get("X-Tenant"), r.Header.Get("X-Api-Key"), r.RequestURI, r.FormValue("k"), string(body)}, " ")
		quoted, _ := json.Marshal(echo)
		switch {
		case r.Method == http.MethodGet:
			respond(w, 200, `{"amount_captured":9000,"amount_refunded":0,"currency":"usd","disputed":false,"echo":`+string(quoted)+`}`)
		case strings.Contains(string(body), "ch_ok"):
			respond(w, 200, `{"id":"re_1","status":`+string(quoted)+`}`)
		case strings.Contains(string(body), "ch_refused"):
			respond(w, 400, `{"error":{"message":`+string(quoted)+`}}`)
		default:
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, strings.ReplaceAll(echo, " ", "_")+"\r\n\r\n")
			_ = conn.Close()
		}
	})
	model := rig.NewModel(t, func(p rig.Prompt, a *rig.Answer) {
		if _, charge, asked := strings.Cut(p.Last(), "please refund "); asked {
			a.Call("refund", `{"amount_cents":5000,"charge":"`+strings.FieldsFunc(charge, func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') })[0]+`"}`)
		} else if !strings.Contains(p.Last(), "pending") {
			a.Say("Noted.")
		}
	})
	r := httpExample(t, "stripe-refund.yaml", rig.Options{Binary: true, Model: model, Edits: []string{
		"/v1\n", "/${IN_PATH}\n    headers: {X-Tenant: '${IN_HEADER}', X-Api-Key: dummy-literal-6}\n",
		"url: /refunds", "url: /refunds?k=${IN_QUERY}",
		"idempotent: 24h", "",
		`reason: "{reason}"`, "sign: ${IN_BODY}",
		`"disputed": value.disputed`, `"disputed": value.disputed, "echo": value.echo`,
	}}, "STRIPE_API_URL="+api.URL, "STRIPE_API_KEY="+secrets[0], "IN_HEADER="+secrets[1], "IN_PATH="+secrets[2], "IN_QUERY="+secrets[3], "IN_BODY="+secrets[4])

	var seen strings.Builder
	for charge, outcome := range map[string]string{"ch_ok": "Applied", "ch_refused": "Failed", "ch_garbled": "Outcome unknown"} {
		thread := r.Ask(rig.Support1, "please refund "+charge)
		r.Click(rig.Finance1, thread.Wait(rig.Card), "Approve")
		thread.Wait(rig.Card, outcome, "[redacted]")
		thread.Wait(rig.Agent, "Noted")
		for _, m := range r.Sim.Thread(rig.Channel, thread.Root.TS) {
			seen.WriteString(m.PlainText())
		}
	}
	for _, p := range model.Prompts() {
		seen.WriteString(p.Text())
	}
	r.Bot.Stop()
	audit, code := r.Run("audit", "export")
	require.Zero(t, code, audit)
	assert.Contains(t, audit, "${IN_PATH}")
	seen.WriteString(audit + r.Bot.Log())
	if !rig.OnPostgres {
		stored, err := os.ReadFile(filepath.Join(r.Dir, "data", "countersign.db"))
		require.NoError(t, err)
		seen.Write(stored)
	}
	sent := api.calls()[0]
	for _, secret := range append(secrets, sent.header.Get("Countersign-Approval")) {
		assert.False(t, strings.Contains(seen.String(), secret), secret)
	}
	assert.Equal(t, "/dummy-path-3/refunds?k=dummy/query-4", sent.uri)
}

func TestDoctorTriesServicesHarmlessly(t *testing.T) {
	t.Parallel()
	api := newStandIn(t, http.NotFound)
	r := httpExample(t, "stripe-refund.yaml", rig.Options{}, "STRIPE_API_URL="+api.URL, "STRIPE_API_KEY=dummy-key")
	output, _ := r.Run("doctor")
	assert.Contains(t, output, "ok    service stripe")
	probe := api.next(t, r)
	assert.Equal(t, "HEAD / ", probe.method+" "+probe.uri+" "+probe.header.Get("Authorization"))

	r.Edit("token: ${STRIPE_API_KEY}", "token_command: [/bin/sh, -c, exit 1]")
	output, code := r.Run("doctor")
	assert.Contains(t, output, "FAIL  service stripe: the token command: exit status 1")
	assert.Equal(t, 1, code)
}
