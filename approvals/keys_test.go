package approvals_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/approvals/token"
	"github.com/countersign-dev/countersign/store"
)

// signed runs a payment, and returns the token that its back end was given.
func (d *desk) signed(arguments string, aim approvals.Aim, edits ...func(*approvals.Definition)) (r approvals.Request, approval string) {
	d.serve(new(farEnd).then(func(ctx context.Context, e approvals.Effect) (err error) {
		approval, err = e.Sign(ctx, aim)
		return err
	}), edits...)
	r = d.propose("pay", arguments, support1, support2)
	d.must(finance1, approvals.Approve, r)
	d.work()
	require.Equal(d.t, approvals.Applied, d.settled(r).State)
	return r, approval
}

// verifier knows the keys that are published now, and no later ones.
func (d *desk) verifier() *token.Verifier {
	keys, err := approvals.PublicKeys(d.ctx, d.store)
	require.NoError(d.t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(keys) }))
	d.t.Cleanup(server.Close)
	v, err := token.NewVerifier(token.Config{KeysURL: server.URL, Audience: "far"})
	require.NoError(d.t, err)
	return v
}

func (d *desk) keyIDs() (ids []string) {
	var set struct{ Keys []struct{ Kid, D string } }
	keys, err := approvals.PublicKeys(d.ctx, d.store)
	assert.NoError(d.t, errors.Join(err, json.Unmarshal(keys, &set)))
	for _, key := range set.Keys {
		assert.Empty(d.t, key.D, "a private key is published")
		ids = append(ids, key.Kid)
	}
	return ids
}

func TestATokenSaysWhatWasApproved(t *testing.T) {
	d := newDesk(t)
	r, approval := d.signed(`{"to":9007199254740993}`, approvals.Aim{Audience: "far"}, func(def *approvals.Definition) {
		def.Facts = append(def.Facts, approvals.Fact{Name: "weather", Source: new(farEnd), Unbound: true})
	})
	claims, err := d.verifier().Verify(d.ctx, approval)
	require.NoError(t, err)
	assert.Equal(t, &token.Claims{
		ID: r.ID, Audience: "far", IssuedAt: claims.IssuedAt, Expires: claims.IssuedAt + 120,
		Action: "pay", PolicyVersion: r.PolicyVersion, Requesters: []string{"support1", "support2"}, Approvers: []string{"finance1"},
		Arguments: json.RawMessage(`{"to":9007199254740993}`), ArgumentsDigest: token.Digest([]byte(`{"to":9007199254740993}`)),
		Facts: json.RawMessage(`{"account":{"balance":0}}`), FactsDigest: token.Digest([]byte(`{"account":{"balance":0}}`)),
	}, claims)
}

func TestLongArgumentsAreSignedByDigest(t *testing.T) {
	d := newDesk(t)
	arguments := `{"to":"` + strings.Repeat("é<", 10_000) + `"}`
	_, approval := d.signed(arguments, approvals.Aim{Audience: "far", Method: "PUT", URI: "/pay?now=1", Body: []byte(arguments)})
	assert.Less(t, len(approval), 1024)

	request := httptest.NewRequest(http.MethodPut, "/pay?now=1", strings.NewReader(arguments))
	request.Header.Set(token.Header, approval)
	claims, _, err := d.verifier().VerifyRequest(request)
	require.NoError(t, err)
	assert.Equal(t, arguments, string(claims.Arguments))
}

func TestFirstKeysAreMadeOnce(t *testing.T) {
	d := newDesk(t)
	seen := make([][]string, 8)
	var readers sync.WaitGroup
	for i := range seen {
		readers.Go(func() { seen[i] = d.keyIDs() })
	}
	readers.Wait()
	for _, ids := range seen {
		assert.Equal(t, seen[0], ids)
	}
	assert.Len(t, d.audited("keys_created"), 1)
}

func TestAKeyIsPublishedBeforeItSigns(t *testing.T) {
	d := newDesk(t)
	early := d.verifier()
	_, err := approvals.RotateKeys(d.ctx, d.store, false)
	require.NoError(t, err)
	_, approval := d.signed(`{"to":1}`, approvals.Aim{Audience: "far"})
	_, err = early.Verify(d.ctx, approval)
	assert.NoError(t, err)
}

func TestOldKeysGoInTimeOrAtOnce(t *testing.T) {
	d := newDesk(t)
	first := d.keyIDs()
	for range 2 {
		_, err := approvals.RotateKeys(d.ctx, d.store, false)
		require.NoError(t, err)
	}
	d.clock.Advance(token.Lifetime + time.Minute)
	assert.Subset(t, d.keyIDs(), first)
	d.clock.Advance(10 * time.Minute)
	later := d.keyIDs()
	assert.Len(t, later, 2)

	id, err := approvals.RotateKeys(d.ctx, d.store, true)
	require.NoError(t, err)
	assert.Equal(t, id, d.keyIDs()[0])
	for _, old := range append(first, later...) {
		assert.NotContains(t, d.keyIDs(), old)
	}
	require.NoError(t, d.store.ReadLog(d.ctx, func(e store.LogEntry) error {
		assert.Contains(t, string(e.Data), `"crv":"Ed25519"`)
		assert.NotRegexp(t, `"(d|seed)":`, string(e.Data))
		return nil
	}))
}
