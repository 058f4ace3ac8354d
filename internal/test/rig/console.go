package rig

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"
)

// A Console is the bot's console behind a proxy, whose address outlasts a restart, and
// its identity provider.
type Console struct {
	URL      string // with no path
	Provider *mockoidc.MockOIDC

	rig   *Rig
	proxy *httptest.Server
	mu    sync.Mutex // the provider has none
	asked url.Values
	down  bool
	kind  ProviderKind

	outside OutsideProvider // if it is set, Provider is nil
}

// WithConsole configures a console, and lists everyone's address as NAME@example.com.
// The bot must not have started. With secure, browsers reach it over https.
func (r *Rig) WithConsole(secure bool) *Console {
	r.t.Helper()
	c := r.newConsole(secure)
	c.startProvider()
	c.configure(c.Provider.Issuer(), c.Provider.ClientID, c.Provider.ClientSecret)
	return c
}

// An OutsideProvider is an identity provider that a test runs itself.
type OutsideProvider interface {
	// Start registers the console as a client, and returns the issuer.
	Start(clientID, clientSecret, callback string) (issuer string)
	// Next is as [Console.Next].
	Next(Login)
}

// WithConsoleAt is [Rig.WithConsole] with p in place of the rig's provider.
func (r *Rig) WithConsoleAt(p OutsideProvider) *Console {
	r.t.Helper()
	const id, secret = "countersign", "dummy-client-secret"
	c := r.newConsole(false)
	c.outside = p
	c.configure(p.Start(id, secret, c.URL+"/console/callback"), id, secret)
	return c
}

func (r *Rig) newConsole(secure bool) *Console {
	c := &Console{rig: r}
	c.proxy = httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) {
		p.Out.URL.Scheme, p.Out.URL.Host = "http", r.Bot.URL[len("http://"):]
	}})
	if secure {
		c.proxy.StartTLS()
	} else {
		c.proxy.Start()
	}
	r.t.Cleanup(c.proxy.Close)
	c.URL = c.proxy.URL
	return c
}

func (c *Console) configure(issuer, clientID, clientSecret string) {
	r := c.rig
	r.Env["OIDC_CLIENT_SECRET"] = clientSecret
	r.Edit("\npeople:", fmt.Sprintf("\nconsole:\n  url: %s\n  oidc:\n    issuer: %s\n    client_id: %q\n    client_secret: ${OIDC_CLIENT_SECRET}\n\npeople:",
		c.URL, issuer, clientID))
	for _, name := range []string{"support2", "lead1", "lead2", "finance1", "finance2"} {
		r.Edit(name+": {", name+": {email: "+name+"@example.com, ")
	}
}

func (c *Console) startProvider() {
	t := c.rig.t
	var err error
	c.Provider, err = mockoidc.NewServer(nil)
	require.NoError(t, err)
	c.Provider.AccessTTL = 365 * 24 * time.Hour // the bot's clock may be far ahead
	require.NoError(t, c.Provider.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.down {
				http.Error(w, "down", http.StatusServiceUnavailable)
				return
			}
			if r.URL.Path == mockoidc.AuthorizationEndpoint {
				c.asked = r.URL.Query()
			}
			next.ServeHTTP(w, r)
		})
	}))
	listener, err := new(net.ListenConfig).Listen(c.rig.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	c.mu.Lock()
	defer c.mu.Unlock()
	require.NoError(t, c.Provider.Start(listener, nil))
	t.Cleanup(func() { require.NoError(t, c.Provider.Server.Close()) })
}

// SetDown makes the provider fail every call, or answer again.
func (c *Console) SetDown(down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.down = down
}

// Asked returns the parameters of the last sign-in that the provider was asked for.
func (c *Console) Asked() url.Values {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.asked
}
