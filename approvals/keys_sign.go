package approvals

import (
	"context"
	"encoding/json"

	"github.com/go-jose/go-jose/v4"

	"github.com/countersign-dev/countersign/approvals/token"
)

// maxInToken bounds the arguments, and the facts, that a token spells out. With both at
// this size it still fits the 8 KiB that common servers allow a header.
const maxInToken = 2 << 10

// An Aim says whom a token is for. With a Method, it also ties the token to one HTTP request.
type Aim struct {
	Audience string
	Method   string
	URI      string // the path and query
	Body     []byte
}

// signer returns r's [Effect.Sign].
func (s *Service) signer(r record, boundFacts json.RawMessage) func(context.Context, Aim) (string, error) {
	return func(ctx context.Context, aim Aim) (string, error) {
		ring, err := loadKeys(ctx, s.cfg.Store)
		if err != nil {
			return "", err
		}
		now := s.cfg.Store.Now()
		claims := token.Claims{
			ID: r.ID, Audience: aim.Audience, IssuedAt: now.Unix(), Expires: now.Add(token.Lifetime).Unix(),
			Action: r.Action, PolicyVersion: r.PolicyVersion, Requesters: names(r.Requesters), Approvers: r.approvers(),
		}
		if claims.Arguments, claims.ArgumentsDigest, err = inToken(r.Arguments); err != nil {
			return "", err
		}
		if claims.Facts, claims.FactsDigest, err = inToken(boundFacts); err != nil {
			return "", err
		}
		if aim.Method != "" {
			claims.Method, claims.URIDigest, claims.BodyDigest = aim.Method, token.Digest([]byte(aim.URI)), token.Digest(aim.Body)
		}
		return ring.Current.sign(claims)
	}
}

func inToken(value json.RawMessage) (spelled json.RawMessage, digest string, err error) {
	if len(value) <= maxInToken {
		spelled = value
	}
	digest, err = token.DigestJSON(value)
	return spelled, digest, err
}

func (k signingKey) sign(claims token.Claims) (string, error) {
	key := jose.SigningKey{Algorithm: jose.EdDSA, Key: jose.JSONWebKey{Key: k.private(), KeyID: keyID(k.public())}}
	signer, err := jose.NewSigner(key, new(jose.SignerOptions).WithType(token.Type))
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(canonical(claims))
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}
