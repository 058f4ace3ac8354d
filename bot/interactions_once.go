package bot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/countersign-dev/countersign/store"
)

func digestOf(payload []byte) string {
	sum := sha256.Sum256(payload)
	return hex.EncodeToString(sum[:16])
}

var presses = store.Table[pressRecord]("bot.presses")

type pressRecord struct {
	Digest string    `json:"digest"`
	Time   time.Time `json:"time"`
}

func (p pressRecord) Key() string      { return p.Digest }
func (p pressRecord) Lock() store.Lock { return store.Lock("press/" + p.Digest) }

func (p pressRecord) putIfNew(tx *store.Tx) bool {
	if _, seen := presses.Get(tx, p.Digest); !seen {
		presses.Put(tx, p)
		return true
	}
	return false
}

// handleOnce runs fn, holding locks, unless the press or command with this digest has been handled.
func handleOnce(ctx context.Context, s *store.Store, digest string, locks []store.Lock, fn func(*store.Tx)) error {
	record := pressRecord{digest, s.Now()}
	return s.Update(ctx, append(locks, record.Lock()), func(tx *store.Tx) error {
		if record.putIfNew(tx) {
			fn(tx)
		}
		return nil
	})
}
