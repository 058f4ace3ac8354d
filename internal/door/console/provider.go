package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/countersign-dev/countersign/internal/config"
)

const (
	providerTimeout = 8 * time.Second
	discoveryLife   = time.Hour
)

// The client secret goes to the address that the provider published, and no further.
var providerClient = &http.Client{
	Timeout:       providerTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// A provider is what an issuer has published of itself.
type provider struct {
	*oidc.Provider
	issuer    string
	read      time.Time
	published struct {
		Keys   string   `json:"jwks_uri"`
		Scopes []string `json:"scopes_supported"`
		Claims []string `json:"claims_supported"`
	}
}

func discover(ctx context.Context, issuer string) (*provider, error) {
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, providerClient), issuer)
	if err != nil {
		return nil, err
	}
	p := &provider{Provider: found, issuer: issuer, read: time.Now()}
	if err := found.Claims(&p.published); err != nil {
		return nil, err
	}
	needed := []string{p.Endpoint().AuthURL, p.Endpoint().TokenURL, p.published.Keys}
	if slices.Contains(needed, "") {
		return nil, errors.New("it publishes no address for signing in, for tokens or for its keys")
	}
	for _, address := range append(needed, p.UserInfoEndpoint()) {
		if address != "" && strings.HasPrefix(issuer, "https:") && !strings.HasPrefix(address, "https:") {
			return nil, fmt.Errorf("it publishes the address %.200q, which is not https", address)
		}
	}
	return p, nil
}

// providers asks at the first sign-in, so a provider that is down holds up nothing else.
type providers struct {
	last   atomic.Pointer[provider]
	asking singleflight.Group
}

func (ps *providers) get(ctx context.Context, issuer string) (*provider, error) {
	if p := ps.last.Load(); p != nil && p.issuer == issuer && time.Since(p.read) < discoveryLife {
		return p, nil
	}
	found, err, _ := ps.asking.Do(issuer, func() (any, error) { return discover(context.WithoutCancel(ctx), issuer) })
	if err != nil {
		return nil, err
	}
	p := found.(*provider)
	ps.last.Store(p)
	return p, nil
}

// Callback is the redirect address to register with the provider.
func Callback(c config.Console) string { return c.URL + Root + "callback" }

func (p *provider) client(c config.Console) *oauth2.Config {
	scopes := []string{oidc.ScopeOpenID, "email"}
	for _, scope := range c.OIDC.Scopes {
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	// Some providers need this scope, and others refuse a sign-in that asks for it.
	if c.OIDC.Scopes == nil && c.OIDC.WantsGroups && slices.Contains(p.published.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	return &oauth2.Config{
		ClientID: c.OIDC.ClientID, ClientSecret: c.OIDC.ClientSecret.Reveal(),
		Endpoint: p.Endpoint(), RedirectURL: Callback(c), Scopes: scopes,
	}
}

// Probe tries the provider without signing anyone in. A doubt is about something that
// the provider does not say it has, and may have all the same.
func Probe(ctx context.Context, c config.Console) (doubts []string, err error) {
	p, err := discover(ctx, c.OIDC.Issuer)
	if err != nil {
		return nil, err
	}
	// No provider has issued this code, but each looks at the client first.
	_, err = p.client(c).Exchange(oidc.ClientContext(ctx, providerClient), "countersign-doctor", oauth2.VerifierOption(oauth2.GenerateVerifier()))
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); !ok && err != nil {
		return nil, err
	} else if ok && (answer.ErrorCode == "invalid_client" || answer.ErrorCode == "unauthorized_client") {
		return nil, fmt.Errorf("it does not accept client_id and client_secret (%s)", answer.ErrorCode)
	}
	lacks := func(claim string) bool {
		return len(p.published.Claims) > 0 && !slices.Contains(p.published.Claims, claim)
	}
	if lacks("email_verified") && !c.OIDC.AssumeVerified {
		doubts = append(doubts, "it does not list the claim email_verified; without that, or Entra ID's xms_edov, nobody can sign in")
	}
	if lacks("auth_time") && !c.OIDC.Google { // with Google, no rule has sign_in
		doubts = append(doubts, "it does not list the claim auth_time, without which nobody can approve under a rule with sign_in")
	}
	if lacks(c.OIDC.GroupsClaim) && c.OIDC.WantsGroups {
		doubts = append(doubts, "it does not list the claim "+c.OIDC.GroupsClaim+", without which its groups fill no role")
	}
	return doubts, nil
}
