//go:build integration

package e2e

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals/token"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// acrossARestart runs an outside program until its card is there, has stop end the server,
// starts another, approves the card, and returns what the program printed.
func acrossARestart(t *testing.T, r *rig.Rig, secret string, stop func(*rig.Bot), program string, args ...string) (printed, id string) {
	// Each run of the server has its own port, so this gives them one address.
	var server atomic.Pointer[url.URL]
	follow := func() {
		u, err := url.Parse(r.Bot.URL)
		require.NoError(t, err)
		server.Store(u)
	}
	follow()
	front := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(p *httputil.ProxyRequest) { p.SetURL(server.Load()) },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	t.Cleanup(front.Close)

	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "COUNTERSIGN_URL=" + front.URL, "COUNTERSIGN_TOKEN=" + secret}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	thread := r.OutsideThread("Waiting for approval")
	card := thread.Wait(rig.Card, "Waiting for approval")
	stop(r.Bot)
	r.Start()
	follow()
	r.Click(rig.Lead1, card, "Approve")
	select {
	case err := <-ended:
		require.NoError(t, err, "%s", &stderr)
	case <-r.Context().Done():
		t.Fatal("the program never ended")
	}
	thread.Wait(rig.Card, "Approved by lead1")
	assert.Len(t, thread.All(rig.Card), 1)
	assert.Len(t, r.Sim.History(rig.Channel), 1)
	return stdout.String(), rig.RequestID(card)
}

func TestTheTypeScriptClientGetsAnApprovalAcrossARestart(t *testing.T) {
	t.Parallel()
	mcpServersPath(t) // the client is installed with them
	for transport, args := range map[string][]string{"http": nil, "stdio": {rig.Binary(t)}} {
		for ending, stop := range map[string]func(*rig.Bot){"killed": (*rig.Bot).Kill, "stopped": (*rig.Bot).Stop} {
			t.Run(transport+" "+ending, func(t *testing.T) {
				t.Parallel()
				r := rig.New(t, rig.Options{Binary: true, Edits: rig.WithAPI()})
				secret := r.AgentToken("assistant", "support1", "set_priority").Secret
				printed, id := acrossARestart(t, r, secret, stop, "node", append([]string{"testdata/mcp/client.mjs"}, args...)...)
				assert.Contains(t, printed, "set_priority countersign_plan countersign_wait")
				assert.Contains(t, printed, "applied "+id)
				assert.Equal(t, "high", r.Priority("TKT-1"))
				assert.Len(t, r.Audit("proposed"), 1)
			})
		}
	}
}

const askScript = "../../../docs/examples/ask.sh"

func TestTheCurlScriptGetsAnApprovalAcrossARestart(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Binary: true, Edits: rig.WithAPI()})
	secret := r.AgentToken("ci", "support1", "set_priority").Secret
	acrossARestart(t, r, secret, (*rig.Bot).Kill, "sh", askScript, "build-1", "set_priority", `{"ticket_id": "TKT-1", "priority": "high"}`)
	assert.Equal(t, "high", r.Priority("TKT-1"))
}

func TestTheCurlScriptRedeemsADeploy(t *testing.T) {
	t.Parallel()
	r := httpExample(t, "ci-deploy.yaml", rig.Options{Binary: true})
	secret := r.AgentToken("ci", "dev1", "deploy").Secret
	printed, id := acrossARestart(t, r, secret, (*rig.Bot).Kill, "sh", askScript, "build-1", "deploy", `{"commit": "`+strings.Repeat("a", 40)+`"}`)
	verifier, err := token.NewVerifier(token.Config{KeysURL: r.Bot.URL + "/.well-known/jwks.json", Audience: "https://deploy.example.com"})
	require.NoError(t, err)
	claims, err := verifier.Verify(r.Context(), strings.TrimSpace(printed))
	require.NoError(t, err)
	assert.Equal(t, id, claims.ID)
}
