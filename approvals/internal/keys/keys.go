// Package keys keeps the keys that sign approval tokens, and audits each change to them.
package keys

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/token"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// retiredFor outlasts a key's last token, even between clocks that differ by minutes.
const retiredFor = 5 * token.Lifetime

var keyrings = store.Table[keyring]("approvals.keys")

// A keyring holds the keys that sign tokens. The next is published a whole rotation
// ahead of its use, so that receivers know it by then.
type keyring struct {
	Current signingKey   `json:"current"`
	Next    signingKey   `json:"next"`
	Retired []retiredKey `json:"retired,omitempty"`
}

func (keyring) Key() string      { return "ring" }
func (keyring) Lock() store.Lock { return "keys" }

type signingKey struct {
	Seed []byte `json:"seed"`
}

func newSigningKey() signingKey {
	key := signingKey{make([]byte, ed25519.SeedSize)}
	_, _ = rand.Read(key.Seed) // it never fails
	return key
}

func (k signingKey) private() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(k.Seed) }
func (k signingKey) public() []byte              { return k.private()[ed25519.SeedSize:] }

// A retiredKey can no longer sign.
type retiredKey struct {
	Public []byte    `json:"public"`
	Until  time.Time `json:"until"`
}

func keyID(public []byte) string { return token.Digest(public)[:16] }

func (k keyring) retired(now time.Time) []retiredKey {
	return slices.DeleteFunc(slices.Clone(k.Retired), func(r retiredKey) bool { return !now.Before(r.Until) })
}

func (k keyring) published(now time.Time) (set jose.JSONWebKeySet) {
	keys := [][]byte{k.Current.public(), k.Next.public()}
	for _, r := range k.retired(now) {
		keys = append(keys, r.Public)
	}
	for _, public := range keys {
		set.Keys = append(set.Keys, jose.JSONWebKey{Key: ed25519.PublicKey(public), KeyID: keyID(public), Algorithm: string(jose.EdDSA), Use: "sig"})
	}
	return set
}

// An auditEntry is the log's record of a change of keys. It holds the public ones, so
// that an auditor can check a token long after its key has gone.
type auditEntry struct {
	Time      time.Time         `json:"time"`
	Event     event.Name        `json:"event"`
	Signing   string            `json:"signing_key"`
	Published []jose.JSONWebKey `json:"published_keys"`
}

func (k keyring) save(tx *store.Tx, name event.Name) {
	keyrings.Put(tx, k)
	store.Log(tx, auditEntry{tx.Now(), name, keyID(k.Current.public()), k.published(tx.Now()).Keys})
}

// loadRing reads the store each time, so that every replica follows a rotation at once.
// It makes the first keys.
func loadRing(ctx context.Context, s *store.Store) (ring keyring, err error) {
	var found bool
	err = s.View(ctx, func(tx *store.Tx) error {
		ring, found = keyrings.Get(tx, ring.Key())
		return nil
	})
	if err != nil || found {
		return ring, err
	}
	err = s.Update(ctx, []store.Lock{ring.Lock()}, func(tx *store.Tx) error {
		if ring, found = keyrings.Get(tx, ring.Key()); !found {
			ring = keyring{Current: newSigningKey(), Next: newSigningKey()}
			ring.save(tx, event.KeysCreated)
		}
		return nil
	})
	return ring, err
}

// Public returns the JWK Set with which receivers verify tokens.
func Public(ctx context.Context, s *store.Store) (json.RawMessage, error) {
	ring, err := loadRing(ctx, s)
	if err != nil {
		return nil, err
	}
	return json.Marshal(ring.published(s.Now()))
}

// Rotate changes the key that signs, and returns the new one's ID. With revoke it drops the
// unused key too: they are kept together, and so leak together.
func Rotate(ctx context.Context, s *store.Store, revoke bool) (id string, err error) {
	err = s.Update(ctx, []store.Lock{keyring{}.Lock()}, func(tx *store.Tx) error {
		ring, name := keyring{Current: newSigningKey(), Next: newSigningKey()}, event.KeysCreated
		if old, found := keyrings.Get(tx, ring.Key()); found && revoke {
			name = event.KeysRevoked
		} else if found {
			ring.Current, name = old.Next, event.KeysRotated
			ring.Retired = append(old.retired(tx.Now()), retiredKey{old.Current.public(), tx.Now().Add(retiredFor)})
		}
		ring.save(tx, name)
		id = keyID(ring.Current.public())
		return nil
	})
	return id, err
}

// Exist reports whether the store has any keys yet.
func Exist(tx *store.Tx) bool {
	_, found := keyrings.Get(tx, keyring{}.Key())
	return found
}

// A Signer signs with the key that was current when it was loaded.
type Signer struct{ key signingKey }

// Load returns the current signer.
func Load(ctx context.Context, s *store.Store) (Signer, error) {
	ring, err := loadRing(ctx, s)
	return Signer{ring.Current}, err
}

// Sign returns claims as a token.
func (s Signer) Sign(claims token.Claims) (string, error) {
	key := jose.JSONWebKey{Key: s.key.private(), KeyID: keyID(s.key.public())}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, new(jose.SignerOptions).WithType(token.Type))
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(jsonvalue.Canonical(claims))
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}
