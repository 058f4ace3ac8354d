package rig

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/admin/operator"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/door/api/wire"
	"github.com/countersign-dev/countersign/internal/door/credential"
)

// WithAPI are the [Options.Edits] that open the API and the MCP gateway.
func WithAPI(more ...string) []string {
	return append([]string{"\nstore:", "\napi: {http: true, mcp: true}\nstore:"}, more...)
}

// AgentToken creates a token for [Channel], as `tokens create` does.
func (r *Rig) AgentToken(name, owner string, actions ...string) credential.Issued {
	r.t.Helper()
	return r.AgentTokenIn(Channel, name, owner, actions...)
}

// AgentTokenIn is [Rig.AgentToken] for another channel.
func (r *Rig) AgentTokenIn(channel, name, owner string, actions ...string) credential.Issued {
	r.t.Helper()
	cfg, err := r.load(r.ConfigPath)
	require.NoError(r.t, err)
	issued, err := operator.CreateToken.Call(r.Context(), cfg, operator.TokenOrder{Name: name, Owner: owner, Channel: channel, Actions: actions})
	require.NoError(r.t, err)
	return issued
}

var personalSecret = regexp.MustCompile(`cs_personal_\w+`)

// PersonalToken has user ask for a token in Slack, and returns its secret.
func (r *Rig) PersonalToken(user string) string {
	r.t.Helper()
	var earlier strings.Builder
	for _, m := range r.Sim.Ephemerals(user) {
		earlier.WriteString(m.PlainText())
	}
	require.NoError(r.t, r.Sim.Command(r.Context(), user, Channel, "/countersign token"))
	m, err := r.Sim.WaitEphemeral(r.Context(), user, func(m slacksim.Message) bool {
		return !strings.Contains(earlier.String(), personalSecret.FindString(m.PlainText()))
	})
	require.NoError(r.t, err, "%s was given no token", user)
	return personalSecret.FindString(m.PlainText())
}

// A Response is the API's, whole and decoded.
type Response struct {
	wire.Request
	wire.Failure
	Status int
	Header http.Header
	Body   []byte
	Sent   *http.Request
}

// Code is that of the error, or "".
func (a Response) Code() string {
	if a.Error == nil {
		return ""
	}
	return a.Error.Code
}

// Call makes one call of the API. line is a method and a path, and headers are pairs.
func (r *Rig) Call(secret, line, body string, headers ...string) Response {
	r.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(r.Context(), method, r.Bot.URL+path, strings.NewReader(body))
	require.NoError(r.t, err)
	request.Close = true // a connection kept from before a restart would fail the call
	request.Header.Set("Content-Type", "application/json")
	if secret != "" {
		request.Header.Set("Authorization", "Bearer "+secret)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(r.t, err)
	defer response.Body.Close()
	a := Response{Status: response.StatusCode, Header: response.Header, Sent: request}
	a.Body, err = io.ReadAll(response.Body)
	require.NoError(r.t, err)
	if bytes.HasPrefix(a.Body, []byte("{")) {
		require.NoError(r.t, json.Unmarshal(a.Body, &a.Request))
		require.NoError(r.t, json.Unmarshal(a.Body, &a.Failure))
	}
	return a
}

// OutsideThread waits for the thread of the outside agent's conversation whose messages show text.
func (r *Rig) OutsideThread(text string) *Thread {
	r.t.Helper()
	ctx := r.Context()
	for revision := uint64(0); ; {
		var err error
		revision, err = r.Sim.Watch(ctx, revision)
		require.NoError(r.t, err, "no thread shows %q", text)
		for _, root := range r.Sim.History(Channel) {
			for _, m := range r.Sim.Thread(Channel, root.TS) {
				if Is(Notice, "The outside agent")(root) && strings.Contains(m.PlainText(), text) {
					return &Thread{root, r}
				}
			}
		}
	}
}
