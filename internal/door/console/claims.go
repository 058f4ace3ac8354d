package console

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/countersign-dev/countersign/identity"
)

const maxSubject = 255 // bytes, by the standard

// A verifiedSignIn is a sign-in that the provider has vouched for.
type verifiedSignIn struct {
	identity.Claims
	// At is when the person authenticated, or zero if the provider does not say.
	At time.Time
}

func (p verifiedSignIn) account() identity.Account { return identity.LoginAccount(p.Issuer, p.Subject) }

// claims are read by name, as the operator chooses one of the names.
type claims map[string]json.RawMessage

// claim returns the zero value for a claim that is absent or of another type.
func claim[T any](c claims, name string) (value T) {
	var read T
	if json.Unmarshal(c[name], &read) != nil {
		return value
	}
	return read
}

// verify trades the callback's code for an ID token, and checks that it answers f.
func (v *visit) verify(f flow) (verifiedSignIn, error) {
	p, err := v.providers.get(v.ctx, v.OIDC.Issuer)
	if err != nil {
		return verifiedSignIn{}, v.providerDown(err)
	}
	ctx := oidc.ClientContext(v.ctx, providerClient)
	token, err := p.client(v.Console).Exchange(ctx, v.r.URL.Query().Get("code"), oauth2.VerifierOption(f.verifier()))
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok && answer.Response.StatusCode < http.StatusInternalServerError {
		return verifiedSignIn{}, v.rejected(f, err)
	} else if err != nil {
		return verifiedSignIn{}, v.providerDown(err)
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := p.Verifier(&oidc.Config{ClientID: v.OIDC.ClientID, Now: v.cfg.Store.Now}).Verify(ctx, raw)
	var said claims
	if err == nil {
		err = id.Claims(&said)
	}
	switch party := claim[string](said, "azp"); {
	case err != nil:
		return verifiedSignIn{}, v.rejected(f, err)
	case subtle.ConstantTimeCompare([]byte(id.Nonce), []byte(f.nonce())) != 1:
		return verifiedSignIn{}, v.rejected(f, errors.New("the ID token answers another sign-in"))
	case party != "" && party != v.OIDC.ClientID, id.Subject == "", len(id.Subject) > maxSubject:
		return verifiedSignIn{}, v.rejected(f, errors.New("the ID token is another client's, or has no usable subject"))
	}
	found := verifiedSignIn{Claims: identity.Claims{Issuer: v.OIDC.Issuer, Subject: id.Subject, Email: v.email(said), Groups: v.groups(said)}}
	if at := claim[float64](said, "auth_time"); at > 0 {
		found.At = time.Unix(int64(at), 0).UTC()
	}

	// Some providers keep the ID token small.
	lacksGroups := v.OIDC.WantsGroups && said[v.OIDC.GroupsClaim] == nil
	if lacksEmail := found.Email == "" && said["email_verified"] == nil; (lacksEmail || lacksGroups) && p.UserInfoEndpoint() != "" {
		var more claims
		info, err := p.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil {
			return verifiedSignIn{}, v.providerDown(err)
		} else if info.Subject != id.Subject || info.Claims(&more) != nil {
			return verifiedSignIn{}, v.rejected(f, errors.New("the user info is another subject's"))
		}
		if lacksEmail {
			found.Email = v.email(more)
		}
		if lacksGroups {
			found.Groups = v.groups(more)
		}
	}
	domain := found.Email[strings.LastIndexByte(found.Email, '@')+1:]
	same := func(allowed string) bool { return len(allowed) == len(domain) && strings.EqualFold(allowed, domain) } // no Kelvin sign
	if len(v.OIDC.Domains) > 0 && !slices.ContainsFunc(v.OIDC.Domains, same) {
		return verifiedSignIn{}, v.refusedSignIn(f, "Only a verified address at "+strings.Join(v.OIDC.Domains, " or ")+" can sign in here.")
	}
	return found, nil
}

// email returns "" unless the address is verified. Some providers quote the flag.
func (v *visit) email(c claims) string {
	if claim[bool](c, "email_verified") || claim[string](c, "email_verified") == "true" || c["email_verified"] == nil && v.OIDC.AssumeVerified {
		return claim[string](c, "email")
	}
	return ""
}

func (v *visit) groups(c claims) []string {
	if one := claim[string](c, v.OIDC.GroupsClaim); one != "" {
		return []string{one}
	}
	return claim[[]string](c, v.OIDC.GroupsClaim)
}

// forLog leaves out the body of an answer about a token, which may repeat our secret.
func (v *visit) forLog(err error) string {
	text := err.Error()
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		text = fmt.Sprintf("the token endpoint answered %d %s", answer.Response.StatusCode, answer.ErrorCode)
	}
	return fmt.Sprintf("%.300s", strings.ReplaceAll(text, v.OIDC.ClientSecret.Reveal(), v.OIDC.ClientSecret.String()))
}

func (v *visit) providerDown(err error) problem {
	v.cfg.Logger.Error("cannot reach the identity provider", "error", v.forLog(err))
	return problem{Status: http.StatusBadGateway, Title: "The identity provider is not answering", Text: "Nobody can sign in just now. Try again in a minute.", Link: link{"Back to the console", Root}}
}

func (v *visit) rejected(f flow, err error) problem {
	v.cfg.Logger.Warn("a sign-in could not be verified", "error", v.forLog(err))
	return v.refusedSignIn(f, "The identity provider's answer could not be verified. If this happens again, the server's log tells an admin why.")
}

func (v *visit) refusedSignIn(f flow, why string) problem {
	p := problem{Status: http.StatusForbidden, Title: "That sign-in did not count", Text: why, Link: v.signInLink(f.next)}
	if f.stepUp {
		p.Link = link{"Back to the request", f.next}
	}
	return p
}
