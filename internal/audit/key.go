package audit

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"io"

	"github.com/countersign-dev/countersign/internal/textfile"
	"github.com/countersign-dev/countersign/store"
)

var storedKeys = store.Table[storedKey]("audit.key")

// A storedKey signs where the configuration gives no key. It has nothing to do with
// the keys of approval tokens, and no rotation or restore changes it.
type storedKey struct {
	Seed []byte `json:"seed"`
}

func (storedKey) Key() string      { return "key" }
func (storedKey) Lock() store.Lock { return "audit/key" }

// SigningKey returns the key with the configured seed. Without one it returns the
// store's own, which it makes at first use.
func SigningKey(ctx context.Context, s *store.Store, configured []byte) (ed25519.PrivateKey, error) {
	key := storedKey{configured}
	if configured == nil {
		err := s.Update(ctx, []store.Lock{key.Lock()}, func(tx *store.Tx) error {
			var found bool
			if key, found = storedKeys.Get(tx, key.Key()); !found {
				key.Seed = make([]byte, ed25519.SeedSize)
				_, _ = rand.Read(key.Seed) // it never fails
				storedKeys.Put(tx, key)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if len(key.Seed) != ed25519.SeedSize {
		return nil, errors.New("the key that signs checkpoints is damaged")
	}
	return ed25519.NewKeyFromSeed(key.Seed), nil
}

func keyID(public ed25519.PublicKey) string {
	sum := sha256.Sum256(public)
	return hex.EncodeToString(sum[:8])
}

// PublicPEM returns key's public half, as OpenSSL writes one.
func PublicPEM(key ed25519.PrivateKey) (string, error) {
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})), err
}

// ReadPublicKeys reads one key in PEM, or several if the key has changed over time.
func ReadPublicKeys(r io.Reader) (keys []ed25519.PublicKey, err error) {
	rest, err := io.ReadAll(io.LimitReader(textfile.NewReader(r), 1<<20))
	if err != nil {
		return nil, err
	}
	for {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			break
		}
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		key, ok := parsed.(ed25519.PublicKey)
		if !ok {
			return nil, errors.New("it holds something other than an Ed25519 public key")
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, errors.New("it holds no public key; `countersign audit key` prints one")
	}
	return keys, nil
}
