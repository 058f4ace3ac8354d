package httpaction

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/countersign-dev/countersign/internal/backend"
)

// OAuth names a client of the client credentials grant.
type OAuth struct {
	TokenURL     string
	ClientID     string
	ClientSecret string
	Scopes       []string
	// Params are further fields of the token request, such as audience or resource.
	Params url.Values
}

// Credential fetches a token when one is first needed, and renews it before it expires.
func (o OAuth) Credential() *Credential {
	config := &clientcredentials.Config{TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes, EndpointParams: o.Params}
	// A redirect would carry the client's secret to another host.
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &Credential{fetch: func(ctx context.Context) (*grant, error) {
		token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
		if err != nil {
			return nil, o.explain(err)
		}
		life := unstatedLife
		if !token.Expiry.IsZero() {
			life = time.Until(token.Expiry)
		}
		g, err := issued(token.AccessToken, life)
		if err != nil {
			return nil, fmt.Errorf("the OAuth server: %w", err)
		}
		g.secrets = append(g.secrets, o.ClientSecret)
		return g, nil
	}}
}

// explain leaves out the server's body and the URL, which the library's errors quote.
func (o OAuth) explain(err error) error {
	secrets := backend.Secrets{o.ClientSecret}
	if unreached, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the OAuth server cannot be reached: %s", secrets.Redact(unreached.Err.Error()))
	}
	denied, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return errors.New("the OAuth server gave no token")
	}
	a := answer{status: denied.Response.StatusCode}
	text := fmt.Sprintf("the OAuth server answered %d", a.status)
	if denied.ErrorCode != "" {
		text += fmt.Sprintf(", saying %.60q", secrets.Redact(denied.ErrorCode))
	}
	if a.refused() && a.status != http.StatusTooManyRequests {
		return failure("%s", text)
	}
	return errors.New(text)
}
