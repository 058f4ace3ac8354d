//go:build integration

package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// An npmProvider is the npm package oidc-provider, which others wrote. Unlike the rig's
// provider it keeps sessions, obeys prompt and max_age, and checks the redirect address.
type npmProvider struct {
	t      *testing.T
	issuer string
}

func (p *npmProvider) Start(clientID, clientSecret, callback string) string {
	p.issuer = serveWithNode(p.t, "oidc", clientID, clientSecret, callback)
	return p.issuer
}

func (p *npmProvider) Next(l rig.Login) {
	body, err := json.Marshal(l)
	require.NoError(p.t, err)
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodPut, p.issuer+"/next", bytes.NewReader(body))
	require.NoError(p.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(p.t, err)
	require.NoError(p.t, response.Body.Close())
	require.Equal(p.t, http.StatusOK, response.StatusCode)
}

// atEachProvider runs test once with the rig's provider and once with oidc-provider.
func atEachProvider(t *testing.T, test func(*testing.T, consoleSetup)) {
	t.Run("mockoidc", func(t *testing.T) {
		test(t, func(r *rig.Rig) *rig.Console { return r.WithConsole(false) })
	})
	t.Run("oidc-provider", func(t *testing.T) {
		test(t, func(r *rig.Rig) *rig.Console { return r.WithConsoleAt(&npmProvider{t: t}) })
	})
}

type consoleSetup func(*rig.Rig) *rig.Console
