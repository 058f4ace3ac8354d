package console

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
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
	// GroupsOmitted is set if the provider says that there are groups, and does not list them.
	GroupsOmitted bool
}

func (p verifiedSignIn) account() identity.Account { return identity.LoginAccount(p.Issuer, p.Subject) }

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
	id, said, err := v.readIDToken(ctx, p, raw, f)
	switch party := claim[string](said, "azp"); {
	case err != nil:
		return verifiedSignIn{}, v.rejected(f, err)
	case subtle.ConstantTimeCompare([]byte(id.Nonce), []byte(f.nonce())) != 1:
		return verifiedSignIn{}, v.rejected(f, errors.New("the ID token answers another sign-in"))
	case party != "" && party != v.OIDC.ClientID, id.Subject == "", len(id.Subject) > maxSubject:
		return verifiedSignIn{}, v.rejected(f, errors.New("the ID token is another client's, or has no usable subject"))
	}
	found := verifiedSignIn{
		Claims: identity.Claims{Issuer: v.OIDC.Issuer, Subject: id.Subject, Email: said.email(v.OIDC), Groups: said.groups(v.OIDC)},
		At:     said.authTime(),
	}

	// Some providers keep the ID token small.
	lacksGroups := v.OIDC.WantsGroups && said[v.OIDC.GroupsClaim] == nil
	if lacksEmail := found.Email == "" && said.verifiedFlag() == ""; (lacksEmail || lacksGroups) && p.UserInfoEndpoint() != "" {
		var more claims
		info, err := p.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil {
			return verifiedSignIn{}, v.providerDown(err)
		} else if info.Subject != id.Subject || info.Claims(&more) != nil {
			return verifiedSignIn{}, v.rejected(f, errors.New("the user info is another subject's"))
		}
		if lacksEmail {
			found.Email = more.email(v.OIDC)
		}
		if lacksGroups {
			found.Groups = more.groups(v.OIDC)
		}
	}
	if flag := said.verifiedFlag(); found.Email == "" && flag != "" && v.OIDC.AssumeVerified {
		v.cfg.Logger.Warn("assume_verified does not apply, because the ID token has email_verified or xms_edov", "account", found.account(), "value", fmt.Sprintf("%.20s", flag))
	}
	if why := said.whyOutsideDomains(v.OIDC, found.Email); why != "" {
		v.cfg.Logger.Warn("a sign-in is outside console.oidc.domains, which must list the domain of its verified address and, with Google, its hd",
			"account", found.account(), "hd", fmt.Sprintf("%.100s", claim[string](said, "hd")))
		v.auditRefusal(found.account(), found.Email, why)
		if found.Email != "" {
			why = fmt.Sprintf("You signed in as %.100s. %s", found.Email, why)
		}
		return verifiedSignIn{}, v.refusedAccount(f, why)
	}
	if found.GroupsOmitted = lacksGroups && found.Groups == nil && said.omitsGroups(v.OIDC); found.GroupsOmitted {
		v.cfg.Logger.Warn("the identity provider left out someone's groups because there are too many; have it send only the groups that are assigned to this application", "account", found.account())
	}
	return found, nil
}

// readIDToken checks a token's signature, issuer, audience and times.
//
// When Entra ID is asked for a fresh sign-in, its token expires at the moment of that
// sign-in, so it arrives too late. Only a step-up accepts such a token, because a step-up
// goes on to check that this moment came after the person pressed the button.
func (v *visit) readIDToken(ctx context.Context, p *provider, raw string, f flow) (*oidc.IDToken, claims, error) {
	verifyAt := func(now time.Time) (*oidc.IDToken, error) {
		return p.Verifier(&oidc.Config{ClientID: v.OIDC.ClientID, Now: func() time.Time { return now }}).Verify(ctx, raw)
	}
	id, err := verifyAt(v.cfg.Store.Now())
	expired, isExpired := errors.AsType[*oidc.TokenExpiredError](err)
	if isExpired && f.stepUp {
		id, err = verifyAt(expired.Expiry)
	}
	if err != nil {
		return nil, nil, err
	}
	var said claims
	if err := id.Claims(&said); err != nil {
		return nil, nil, err
	}
	if at := said.authTime(); isExpired && (at.IsZero() || id.Expiry.Sub(at).Abs() > maxClockSkew) {
		return nil, nil, expired
	}
	return id, said, nil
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
	v.auditRefusal("", "", notVerified)
	return v.refusedSignIn(f, notVerified+" If this happens again, ask an admin to look for the cause in the server's log.")
}

// refusedAccount is for a refusal that the same account would only meet again.
func (v *visit) refusedAccount(f flow, why string) problem {
	p := v.refusedSignIn(f, why)
	if !f.stepUp {
		p.Link = v.switchAccountLink(f.next)
	}
	return p
}

func (v *visit) refusedSignIn(f flow, why string) problem {
	p := problem{Status: http.StatusForbidden, Title: "That sign-in did not count", Text: why, Link: v.signInLink(f.next)}
	if f.stepUp {
		p.Link = link{"Back to the request", f.next}
	}
	return p
}
