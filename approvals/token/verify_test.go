package token_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals/token"
)

func dummyKey(id string) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed([]byte(strings.Repeat(id, ed25519.SeedSize))[:ed25519.SeedSize])
}

// An issuer publishes one key, without a network.
type issuer struct {
	published string
	status    int
	fetches   atomic.Int32
}

func (i *issuer) RoundTrip(r *http.Request) (*http.Response, error) {
	i.fetches.Add(1)
	w := httptest.NewRecorder()
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(i.status)
	err := json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: dummyKey(i.published).Public(), KeyID: i.published}}})
	if err == nil {
		err = r.Context().Err()
	}
	return w.Result(), err
}

func setUp() (*issuer, *token.Verifier) {
	i := &issuer{published: "a", status: http.StatusOK}
	v, _ := token.NewVerifier(token.Config{KeysURL: "http://127.0.0.1/keys", Audience: "wallet", Transport: i})
	return i, v
}

const body = `{"account":9007199254740993}`

func claims() token.Claims {
	now := time.Now()
	return token.Claims{
		ID: "R1", Audience: "wallet", IssuedAt: now.Unix(), Expires: now.Add(token.Lifetime).Unix(), Action: "credit", Approvers: []string{"finance1"},
		ArgumentsDigest: token.Digest([]byte(body)), FactsDigest: token.Digest([]byte(`{"account":{"id":9007199254740993,"name":"<é>"}}`)),
		Method: "POST", URIDigest: token.Digest([]byte("/a%2Fb?c=1")), BodyDigest: token.Digest([]byte(body)),
	}
}

var encode = base64.RawURLEncoding.EncodeToString

// assemble builds a token without the library that reads it.
func assemble(header string, c token.Claims, key string) string {
	payload, _ := json.Marshal(c)
	signed := encode([]byte(header)) + "." + encode(payload)
	return signed + "." + encode(ed25519.Sign(dummyKey(key), []byte(signed)))
}

func sign(key string, edits ...func(*token.Claims)) string {
	c := claims()
	for _, edit := range edits {
		edit(&c)
	}
	return assemble(`{"alg":"EdDSA","typ":"`+token.Type+`","kid":"`+key+`"}`, c, key)
}

func TestVerify(t *testing.T) {
	const typed = `"typ":"` + token.Type + `","kid":"a"`
	good, other := strings.Split(sign("a"), "."), strings.Split(sign("a", func(c *token.Claims) { c.Action = "close" }), ".")
	ownKey := `{"kty":"OKP","crv":"Ed25519","x":"` + encode(dummyKey("b")[32:]) + `"}`
	hmac, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: []byte(dummyKey("a")[32:])}, new(jose.SignerOptions).WithType(token.Type).WithHeader("kid", "a"))
	require.NoError(t, err)
	payload, _ := json.Marshal(claims())
	confused, err := hmac.Sign(payload)
	require.NoError(t, err)
	withPublicKey, err := confused.CompactSerialize()
	require.NoError(t, err)

	for name, c := range map[string]struct {
		token string
		want  error
	}{
		"genuine":                {sign("a"), nil},
		"from a clock ahead":     {sign("a", func(c *token.Claims) { c.IssuedAt += 20 }), nil},
		"empty":                  {"", token.ErrInvalid},
		"altered":                {good[0] + "." + other[1] + "." + good[2], token.ErrInvalid},
		"unsigned":               {encode([]byte(`{"alg":"none",`+typed+`}`)) + "." + good[1] + ".", token.ErrInvalid},
		"HMAC of the public key": {withPublicKey, token.ErrInvalid},
		"an unknown key":         {sign("b"), token.ErrInvalid},
		"its own key":            {assemble(`{"alg":"EdDSA",`+typed+`,"jwk":`+ownKey+`}`, claims(), "b"), token.ErrInvalid},
		"another type":           {assemble(`{"alg":"EdDSA","typ":"JWT","kid":"a"}`, claims(), "a"), token.ErrInvalid},
		"no ID":                  {sign("a", func(c *token.Claims) { c.ID = "" }), token.ErrInvalid},
		"too long":               {sign("a", func(c *token.Claims) { c.Action = strings.Repeat("x", 64<<10) }), token.ErrInvalid},
		"expired":                {sign("a", func(c *token.Claims) { c.Expires = c.IssuedAt - 30 }), token.ErrExpired},
		"no expiry":              {sign("a", func(c *token.Claims) { c.Expires = 0 }), token.ErrExpired},
		"from the future":        {sign("a", func(c *token.Claims) { c.IssuedAt += 100 }), token.ErrExpired},
		"another audience":       {sign("a", func(c *token.Claims) { c.Audience = "payroll" }), token.ErrMisdirected},
	} {
		_, v := setUp()
		got, err := v.Verify(t.Context(), c.token)
		assert.ErrorIs(t, err, c.want, name)
		assert.Equal(t, c.want == nil, got != nil, name)
	}
}

func TestVerifyRequest(t *testing.T) {
	_, v := setUp()
	try := func(method, uri, body string, tokens ...string) error {
		r := httptest.NewRequest(method, uri, strings.NewReader(body))
		r.Header[token.Header] = tokens
		_, _, err := v.VerifyRequest(r)
		return err
	}
	good, unbound := sign("a"), sign("a", func(c *token.Claims) { c.Method, c.URIDigest, c.BodyDigest = "", "", "" })
	assert.NoError(t, try("POST", "/a%2Fb?c=1", body, good))
	assert.ErrorIs(t, try("PUT", "/a%2Fb?c=1", body, good), token.ErrMisdirected)
	assert.ErrorIs(t, try("POST", "/a/b?c=1", body, good), token.ErrMisdirected)
	assert.ErrorIs(t, try("POST", "/a%2Fb?c=2", body, good), token.ErrMisdirected)
	assert.ErrorIs(t, try("POST", "/a%2Fb?c=1", body+" ", good), token.ErrMisdirected)
	assert.ErrorIs(t, try("POST", "/a%2Fb?c=1", body, unbound), token.ErrMisdirected)
	assert.ErrorIs(t, try("POST", "/a%2Fb?c=1", body), token.ErrInvalid)
	assert.ErrorIs(t, try("POST", "/a%2Fb?c=1", body, good, good), token.ErrInvalid)
	assert.ErrorContains(t, try("POST", "/a%2Fb?c=1", strings.Repeat(" ", 5<<20), good), "too large")
}

func TestSameFacts(t *testing.T) {
	c := claims()
	assert.True(t, c.SameFacts([]byte(`{"account": {"name": "\u003cé\u003e", "id": 9007199254740993}}`)))
	assert.False(t, c.SameFacts([]byte(`{"account":{"id":9007199254740992,"name":"<é>"}}`)))
	assert.False(t, c.SameFacts([]byte(`{"account":1,"account":{"id":9007199254740993,"name":"<é>"}}`)))
	assert.False(t, c.SameFacts(nil))
}

// The time in a bubble is not real, so these waits take none.
func TestKeysAreFetchedSparinglyAndNotKeptLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i, v := setUp()
		verify := func(key string) error { _, err := v.Verify(t.Context(), sign(key)); return err }
		gone, hangUp := context.WithCancel(t.Context())
		hangUp()
		_, _ = v.Verify(gone, sign("z"))
		var flood sync.WaitGroup
		for _, key := range "cdefghijk" {
			flood.Go(func() { assert.ErrorIs(t, verify(string(key)), token.ErrInvalid) })
		}
		flood.Wait()
		require.NoError(t, verify("a"))
		require.EqualValues(t, 1, i.fetches.Load())

		i.published = "b"
		<-time.After(5 * time.Second)
		require.NoError(t, verify("b"), "a new key is fetched")

		i.published = "c"
		require.NoError(t, verify("b"))
		<-time.After(time.Minute)
		require.ErrorIs(t, verify("b"), token.ErrInvalid, "a revoked key is dropped")

		i.status = http.StatusFound
		<-time.After(time.Minute)
		require.ErrorIs(t, verify("c"), token.ErrNoKeys)
		require.ErrorIs(t, verify("c"), token.ErrNoKeys)
		assert.EqualValues(t, 4, i.fetches.Load())
	})
}

func TestNewVerifierRefusesAnUnsafeSetUp(t *testing.T) {
	for cfg, ok := range map[token.Config]bool{
		{KeysURL: "https://keys.invalid/k", Audience: "a"}:                 true,
		{KeysURL: "http://keys.invalid/k", Audience: "a", AllowHTTP: true}: true,
		{KeysURL: "http://keys.invalid/k", Audience: "a"}:                  false,
		{KeysURL: "keys.invalid/k", Audience: "a"}:                         false,
		{KeysURL: "https://keys.invalid/k"}:                                false,
	} {
		_, err := token.NewVerifier(cfg)
		assert.Equal(t, ok, err == nil, cfg)
	}
}
