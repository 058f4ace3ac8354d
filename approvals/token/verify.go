package token

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
)

const (
	// leeway allows for clocks that differ.
	leeway = 30 * time.Second

	maxToken = 64 << 10 // the most bytes of a token; a longer one is refused
	maxBody  = 4 << 20  // the most bytes of a call's body; a longer one is refused
)

// The reasons to refuse a token.
var (
	ErrInvalid     = errors.New("the approval token is missing, malformed or not signed by Countersign")
	ErrExpired     = errors.New("the approval token has expired, or is not valid yet")
	ErrMisdirected = errors.New("the approval token is for another receiver or another call")
	ErrNoKeys      = errors.New("the keys for approval tokens cannot be fetched")
)

// Config says whom a [Verifier] trusts, and who it is.
type Config struct {
	// KeysURL is the address of Countersign's /.well-known/jwks.json.
	KeysURL string
	// Audience is the service's audience in Countersign's configuration, which by
	// default is the scheme and host of its address, as in https://billing.example.com.
	Audience string

	// AllowHTTP permits plain http beyond loopback, for a network that is secured in
	// some other way. Whoever can alter the keys in transit can approve anything.
	AllowHTTP bool
	// Transport fetches the keys. The default is [http.DefaultTransport].
	Transport http.RoundTripper
}

// A Verifier checks tokens. It is safe for concurrent use.
type Verifier struct {
	audience string
	keys     keyCache
}

// NewVerifier returns a Verifier, which fetches keys when it first needs them.
func NewVerifier(cfg Config) (*Verifier, error) {
	u, err := url.Parse(cfg.KeysURL)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("token: KeysURL must be an https address")
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme == "http" && !cfg.AllowHTTP && !ip.IsLoopback() && u.Hostname() != "localhost" {
		return nil, errors.New("token: KeysURL must use https, unless AllowHTTP is set")
	}
	if cfg.Audience == "" {
		return nil, errors.New("token: Audience is required")
	}
	client := &http.Client{
		Transport: cfg.Transport, Timeout: fetchTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Verifier{audience: cfg.Audience, keys: keyCache{url: cfg.KeysURL, client: client}}, nil
}

// Verify checks a token's signature, audience and time. For a token that came with an
// HTTP request, use [Verifier.VerifyRequest].
func (v *Verifier) Verify(ctx context.Context, token string) (*Claims, error) {
	if len(token) > maxToken {
		return nil, ErrInvalid
	}
	signed, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{jose.EdDSA})
	if err != nil {
		return nil, ErrInvalid
	}
	header := signed.Signatures[0].Protected
	if header.ExtraHeaders[jose.HeaderType] != Type {
		return nil, ErrInvalid
	}
	key, err := v.keys.find(ctx, header.KeyID)
	if err != nil {
		return nil, err
	}
	var claims Claims
	payload, err := signed.Verify(key)
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.ID == "" {
		return nil, ErrInvalid
	}
	switch now := time.Now(); {
	case claims.Audience != v.audience:
		return nil, ErrMisdirected
	case now.Add(-leeway).Unix() >= claims.Expires, now.Add(leeway).Unix() < claims.IssuedAt:
		return nil, ErrExpired
	}
	return &claims, nil
}

// VerifyRequest checks the token in r, and that it was made for r's method, path, query
// and body. It reads the body and returns it. If the arguments were too long for the
// token and the body is those arguments, it puts them into the claims.
func (v *Verifier) VerifyRequest(r *http.Request) (claims *Claims, body []byte, err error) {
	tokens := r.Header.Values(Header)
	if len(tokens) != 1 {
		return nil, nil, ErrInvalid
	}
	if claims, err = v.Verify(r.Context(), tokens[0]); err != nil {
		return nil, nil, err
	}
	if body, err = io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBody)); err != nil {
		return nil, nil, fmt.Errorf("read the body: %w", err)
	}
	// RequestURI is as it arrived, whatever a router has done to URL since.
	if r.Method != claims.Method || Digest([]byte(r.RequestURI)) != claims.URIDigest || Digest(body) != claims.BodyDigest {
		return nil, nil, ErrMisdirected
	}
	if claims.Arguments == nil {
		if digest, err := DigestJSON(body); err == nil && digest == claims.ArgumentsDigest {
			claims.Arguments = body
		}
	}
	return claims, body, nil
}
