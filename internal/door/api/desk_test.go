package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/door/api"
	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// withDeploy adds an action with no back end, whose fact is a ticket's priority.
var withDeploy = []string{"\nactions:\n", `
actions:
  deploy:
    args:
      commit: {type: string, pattern: '^[0-9a-f]{7}$'}
    facts:
      incident: {sql: {db: helpdesk, query: "SELECT priority FROM tickets WHERE id = 'TKT-1'"}}
    once_per: args.commit
    rules:
      - approve: {by: [leads]}
    run:
      caller: {audience: https://deploy.example.com, within: 30m}
`}

var (
	spec   = sync.OnceValues(func() (*openapi3.T, error) { return openapi3.NewLoader().LoadFromData(api.Description) })
	router = sync.OnceValues(func() (routers.Router, error) {
		doc, err := spec()
		if err != nil {
			return nil, err
		}
		return legacy.NewRouter(doc) // which validates it
	})
)

// A desk is the helpdesk with its API open, and an agent that support1 owns.
type desk struct {
	*rig.Rig
	t     *testing.T
	agent credential.Issued
}

func newDesk(t *testing.T, edits ...string) desk {
	t.Parallel()
	return deskOf(t, rig.Options{Edits: edits})
}

func deskOf(t *testing.T, opts rig.Options) desk {
	opts.Edits = rig.WithAPI(append(withDeploy[:2:2], opts.Edits...)...)
	r := rig.New(t, opts)
	return desk{r, t, r.AgentToken("triage", "support1", "get_ticket", "set_priority", "deploy")}
}

// call holds every answer to the description, and every call that succeeds too.
func (d desk) call(secret, line, body string, headers ...string) rig.Response {
	d.t.Helper()
	a := d.Call(secret, line, body, headers...)
	routes, err := router()
	require.NoError(d.t, err)
	route, params, err := routes.FindRoute(a.Sent)
	require.NoError(d.t, err)
	a.Sent.Body = io.NopCloser(bytes.NewReader([]byte(body)))
	options := &openapi3filter.Options{IncludeResponseStatus: true, SkipSettingDefaults: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
	sent := &openapi3filter.RequestValidationInput{Request: a.Sent, PathParams: params, Route: route, Options: options}
	if a.Status < http.StatusBadRequest {
		require.NoError(d.t, openapi3filter.ValidateRequest(d.Context(), sent))
	}
	require.NoError(d.t, openapi3filter.ValidateResponse(d.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: sent, Status: a.Status, Header: a.Header, Body: io.NopCloser(bytes.NewReader(a.Body)), Options: options,
	}), "%s: %d %s", line, a.Status, a.Body)
	return a
}

// expect checks a status and, for a failure, its code.
func (d desk) expect(a rig.Response, status int, code string) rig.Response {
	d.t.Helper()
	require.Equal(d.t, fmt.Sprint(status, " ", code), fmt.Sprint(a.Status, " ", a.Code()), "%s", a.Body)
	return a
}

func raise(conversation, priority string) string {
	return fmt.Sprintf(`{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":%q},"conversation":%q}`, priority, conversation)
}

func (d desk) propose(body string, headers ...string) rig.Response {
	d.t.Helper()
	return d.call(d.agent.Secret, "POST /v1/requests", body, headers...)
}

// pending proposes, and waits for the card.
func (d desk) pending(body string) (id string, thread *rig.Thread) {
	d.t.Helper()
	id = d.expect(d.propose(body), 201, "").ID
	thread = d.OutsideThread(id)
	thread.Wait(rig.Card, id)
	return id, thread
}

func (d desk) press(user string, thread *rig.Thread, id, label string) {
	d.t.Helper()
	d.Click(user, thread.Wait(rig.Card, id, "Waiting"), label)
}

func (d desk) wait(id string) rig.Response {
	d.t.Helper()
	return d.expect(d.call(d.agent.Secret, "GET /v1/requests/"+id+"/wait?timeout=300", ""), 200, "")
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(data, &value))
	return value
}

func TestTheDescriptionHasExactlyTheRoutes(t *testing.T) {
	d := newDesk(t)
	doc, err := spec()
	require.NoError(t, err)
	var described []string
	for path, item := range doc.Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	assert.ElementsMatch(t, api.Routes(), described)
	assert.Equal(t, api.Description, d.expect(d.call("", "GET /v1/openapi.yaml", ""), 200, "").Body)
	d.expect(d.Call(d.agent.Secret, "GET /v1/nothing", ""), 404, "no_such_route")
	assert.Equal(t, "POST, GET", d.expect(d.Call(d.agent.Secret, "DELETE /v1/requests", ""), 405, "method_not_allowed").Header.Get("Allow"))
}
