package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// releasedRoutes only ever grows.
const releasedRoutes = `GET /
GET /healthz
GET /readyz
GET /metrics
GET /.well-known/jwks.json
POST /slack/events
POST /mcp
GET /v1/openapi.yaml
GET /v1/actions
GET /v1/requests
POST /v1/requests
POST /v1/plans
GET /v1/requests/ID
GET /v1/requests/ID/wait
POST /v1/requests/ID/cancel
POST /v1/requests/ID/decisions
POST /v1/requests/ID/redeem
GET /console/
GET /console/static/pages.css
GET /console/sign-in
GET /console/callback
GET /console/signed-out
POST /console/sign-out
GET /console/account
GET /console/link/TICKET
POST /console/link/TICKET
POST /console/unlink
GET /console/history
GET /console/grants
GET /console/requests/ID
GET /console/requests/ID/shown
POST /console/requests/ID/decide
POST /console/requests/ID/step-up
GET /console/tokens
POST /console/tokens
POST /console/tokens/ID/revoke
GET /console/audit
GET /console/audit/export
GET /console/report`

func TestReleasedRoutesRemain(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Stopped: true, Edits: rig.WithAPI()})
	console := r.WithConsole(false)
	r.Start()
	// A route that exists asks a caller with no credentials for them, before it looks up any ID.
	exists := func(route string) bool {
		method, path, _ := strings.Cut(route, " ")
		request, err := http.NewRequestWithContext(r.Context(), method, console.URL+path, nil)
		require.NoError(t, err)
		response, err := http.DefaultTransport.RoundTrip(request)
		require.NoError(t, err)
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
		require.NoError(t, err)
		return response.StatusCode != http.StatusNotFound && response.StatusCode != http.StatusMethodNotAllowed
	}
	for route := range strings.Lines(releasedRoutes) {
		assert.True(t, exists(strings.TrimSpace(route)), route)
	}
	for _, route := range []string{"GET /lost", "GET /v1/lost", "GET /console/lost", "POST /console/history", "POST /v1/actions"} {
		assert.False(t, exists(route), route)
	}
}
