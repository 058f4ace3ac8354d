package approvals

import (
	"context"
	"encoding/json"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/keys"
	"github.com/countersign-dev/countersign/approvals/token"
	"github.com/countersign-dev/countersign/store"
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

func (r record) sign(signer keys.Signer, now time.Time, boundFacts json.RawMessage, aim Aim) (signed string, err error) {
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
	return signer.Sign(claims)
}

func inToken(value json.RawMessage) (inline json.RawMessage, digest string, err error) {
	if len(value) <= maxInToken {
		inline = value
	}
	digest, err = token.DigestJSON(value)
	return inline, digest, err
}

// PublicKeys returns the JWK Set with which receivers verify tokens.
func PublicKeys(ctx context.Context, s *store.Store) (json.RawMessage, error) {
	return keys.Public(ctx, s)
}

// RotateKeys changes the key that signs tokens, and returns the new one's ID. The old
// one stays published while its tokens can live. With revoke, every key so far is
// dropped at once.
func RotateKeys(ctx context.Context, s *store.Store, revoke bool) (id string, err error) {
	return keys.Rotate(ctx, s, revoke)
}
