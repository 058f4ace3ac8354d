package rig

import (
	"encoding/json"
	"maps"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/countersign-dev/countersign/internal/config"
)

// A ProviderKind is a real provider whose documented ways the rig's provider can copy.
type ProviderKind int

const (
	// Standard does just what OpenID Connect says.
	Standard ProviderKind = iota
	// Entra sends xms_edov and never email_verified, has no groups in the user info, and
	// lists at most 200 in a token. Under max_age=0 its token expires at auth_time.
	Entra
	// Google sends hd for a company's accounts, and never groups or auth_time.
	Google
	// Okta has email_verified and groups only in the user info.
	Okta
)

// ActAs makes the provider behave like a real one. The bot must not have started.
func (c *Console) ActAs(kind ProviderKind) {
	c.kind = kind
	// The configuration knows Google by its address, which a test must never call.
	c.rig.adjust = func(cfg *config.Config) { cfg.Console.OIDC.Google = kind == Google }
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
func (c *Console) Next(l Login) {
	if c.outside != nil {
		c.outside.Next(l)
		return
	}
	c.Provider.QueueUser(user{l, c, c.rig.Clock.Now()})
}

// A user's methods are called by the provider, which holds the console's lock.
type user struct {
	Login
	console *Console
	at      time.Time
}

func (u user) ID() string { return u.Subject }

func (u user) claims() jwt.MapClaims {
	claims := jwt.MapClaims{"sub": u.Subject, "email": u.Email}
	switch u.console.kind {
	case Standard, Okta:
		claims["email_verified"], claims["groups"] = true, append([]string{}, u.Groups...)
	case Google:
		_, domain, _ := strings.Cut(u.Email, "@")
		claims["email_verified"], claims["hd"] = true, domain
	case Entra:
	}
	return claims
}

func override(claims jwt.MapClaims, overrides map[string]any) jwt.MapClaims {
	maps.Copy(claims, overrides)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

func (u user) Userinfo([]string) ([]byte, error) { return json.Marshal(override(u.claims(), u.Info)) }

func (u user) Claims(_ []string, base *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	claims := u.claims()
	maps.Copy(claims, jwt.MapClaims{"iss": base.Issuer, "aud": base.Audience, "exp": base.ExpiresAt, "iat": base.IssuedAt, "nonce": base.Nonce})
	claims["auth_time"] = u.at.Unix()
	switch u.console.kind {
	case Entra:
		u.addEntraClaims(claims)
	case Google:
		delete(claims, "auth_time")
	case Okta:
		delete(claims, "email_verified")
		delete(claims, "groups")
	case Standard:
	}
	return override(claims, u.Token), nil
}

func (u user) addEntraClaims(claims jwt.MapClaims) {
	issued := u.at.Add(-5 * time.Minute).Unix()
	claims["xms_edov"], claims["iat"], claims["nbf"] = true, issued, issued
	if u.console.asked.Get("max_age") == "0" {
		claims["exp"] = u.at.Unix()
	}
	if len(u.Groups) > 200 {
		claims["_claim_names"] = map[string]string{"groups": "src1"}
		claims["_claim_sources"] = map[string]map[string]string{"src1": {"endpoint": u.console.Provider.Addr() + "/groups"}}
	} else if len(u.Groups) > 0 {
		claims["groups"] = u.Groups
	}
}
