package rig

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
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
}

// WithConsole configures a console, and lists everyone's address as NAME@example.com.
// The bot must not have started. With secure, browsers reach it over https.
func (r *Rig) WithConsole(secure bool) *Console {
	r.t.Helper()
	c := &Console{rig: r}
	c.startProvider()
	c.proxy = httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) {
		p.Out.URL.Scheme, p.Out.URL.Host = "http", r.Bot.URL[len("http://"):]
	}})
	if secure {
		c.proxy.StartTLS()
	} else {
		c.proxy.Start()
	}
	r.t.Cleanup(c.proxy.Close)
	c.URL, r.Env["OIDC_CLIENT_SECRET"] = c.proxy.URL, c.Provider.ClientSecret

	r.Edit("\npeople:", fmt.Sprintf("\nconsole:\n  url: %s\n  oidc:\n    issuer: %s\n    client_id: %q\n    client_secret: ${OIDC_CLIENT_SECRET}\n\npeople:",
		c.URL, c.Provider.Issuer(), c.Provider.ClientID))
	for _, name := range []string{"support2", "lead1", "lead2", "finance1", "finance2"} {
		r.Edit(name+": {", name+": {email: "+name+"@example.com, ")
	}
	return c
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

// A Login is someone at the provider.
type Login struct {
	Subject, Email string
	Groups         []string
	// Token overrides the ID token's claims, and Info the user info's. Nil removes one.
	Token, Info map[string]any
}

// As is the login whose address is name@example.com.
func As(name string, groups ...string) Login {
	return Login{Subject: "id-" + name, Email: name + "@example.com", Groups: groups}
}

// Next says who types their password at the provider next, which is now.
func (c *Console) Next(l Login) { c.Provider.QueueUser(user{l, c.rig.Clock.Now()}) }

type user struct {
	Login
	at time.Time
}

func (u user) ID() string { return u.Subject }

func (u user) claims(claims, overrides map[string]any) jwt.MapClaims {
	claims["sub"], claims["email"], claims["email_verified"], claims["groups"] = u.Subject, u.Email, true, append([]string{}, u.Groups...)
	maps.Copy(claims, overrides)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

func (u user) Userinfo([]string) ([]byte, error) {
	return json.Marshal(u.claims(map[string]any{}, u.Info))
}

func (u user) Claims(_ []string, base *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	return u.claims(map[string]any{
		"iss": base.Issuer, "aud": base.Audience, "exp": base.ExpiresAt, "iat": base.IssuedAt, "nonce": base.Nonce, "auth_time": u.at.Unix(),
	}, u.Token), nil
}
