package token

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// Header is the HTTP header that carries a token.
	Header = "Countersign-Approval"

	// Type is the typ in a token's JWS header.
	Type = "countersign-approval+jwt"

	// Lifetime is how long a token lasts.
	Lifetime = 2 * time.Minute
)

// Claims say what was approved, by whom and for whom.
type Claims struct {
	// ID is the request's, and may be used once. A call that is repeated has a new token
	// with the same ID, so one approval cannot be spent twice.
	ID       string `json:"jti"`
	Audience string `json:"aud"`
	IssuedAt int64  `json:"iat"` // in Unix seconds
	Expires  int64  `json:"exp"`

	Action        string   `json:"action"`
	PolicyVersion string   `json:"policy_version"`
	Requesters    []string `json:"requesters"`
	// Approvers is empty if a rule allowed the request without asking anyone.
	Approvers []string `json:"approvers"`

	// Arguments and Facts are nil if they were too long for a header. Their digests are
	// always there. Decode numbers into integers: a float64 would round a long ID.
	Arguments       json.RawMessage `json:"args,omitzero"`
	ArgumentsDigest string          `json:"args_sha256"`
	Facts           json.RawMessage `json:"facts,omitzero"`
	FactsDigest     string          `json:"facts_sha256"`

	// These tie the token to one HTTP request, whose URI is its path and query.
	Method     string `json:"method,omitempty"`
	URIDigest  string `json:"uri_sha256,omitempty"`
	BodyDigest string `json:"body_sha256,omitempty"`
}

// SameFacts reports whether current, a JSON object with an entry for each bound fact,
// is what the approvers saw. Spacing and the order of keys do not matter.
func (c *Claims) SameFacts(current json.RawMessage) bool {
	digest, err := DigestJSON(current)
	return err == nil && digest == c.FactsDigest
}

// Digest is the SHA-256 of data, in base64url without padding.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// DigestJSON is the [Digest] of value in the form of RFC 8785, except that integers
// keep all their digits.
func DigestJSON(value json.RawMessage) (string, error) {
	canonical := jsontext.Value(value).Clone()
	if err := canonical.Canonicalize(jsontext.CanonicalizeRawInts(false)); err != nil {
		return "", err
	}
	return Digest(canonical), nil
}
