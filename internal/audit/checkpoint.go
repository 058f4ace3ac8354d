package audit

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/store"
)

// A Checkpoint says that at Time the log had Seq records and ended in Hash.
type Checkpoint struct {
	Seq       uint64 `json:"seq"`
	Hash      string `json:"hash"`
	Time      string `json:"time"`
	Key       string `json:"key"`
	Signature []byte `json:"signature"`
}

func (c Checkpoint) signed() []byte {
	return fmt.Appendf(nil, "countersign audit checkpoint 1\n%d\n%s\n%s\n", c.Seq, c.Hash, c.Time)
}

// A Witness follows one store's log. It remembers how far it has read, so it never
// signs a log that was rewritten or cut back in its lifetime.
type Witness struct {
	Store *store.Store
	seen  store.LogEntry
}

// Checkpoint checks the records that w has not seen, and signs the last.
func (w *Witness) Checkpoint(ctx context.Context, key ed25519.PrivateKey) (Checkpoint, error) {
	if err := w.Store.ReadLogAfter(ctx, w.seen, func(entry store.LogEntry) error { w.seen = entry; return nil }); err != nil {
		return Checkpoint{}, err
	}
	c := Checkpoint{
		Seq: w.seen.Seq, Hash: hex.EncodeToString(w.seen.Hash),
		Time: w.Store.Now().Format(time.RFC3339), Key: keyID(key.Public().(ed25519.PublicKey)),
	}
	c.Signature = ed25519.Sign(key, c.signed())
	return c, nil
}

// ReadCheckpoints returns the checkpoints in r, each of which one of keys must have
// signed. r holds them as `audit checkpoint` prints them, or is the server's log.
func ReadCheckpoints(r io.Reader, keys []ed25519.PublicKey) (all []Checkpoint, err error) {
	file := newLineReader(r)
	start, err := file.Peek(file.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	next := file.readLine // a log may be far larger than memory
	if err != nil && jsontext.Value(start).IsValid() {
		next = func() ([]byte, error) { file.line = 1; return start, io.EOF } // one, perhaps laid out for reading
	}
	for ended := false; !ended; {
		text, err := next()
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return nil, err
		}
		c, found, err := findCheckpoint(text)
		if found {
			all, err = append(all, c), c.verify(keys)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", file.line, err)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("it holds no checkpoint; `countersign audit checkpoint` prints one")
	}
	return all, nil
}

// findCheckpoint passes over a log's other lines, and what a collector put before the JSON.
func findCheckpoint(line []byte) (c Checkpoint, found bool, err error) {
	start := bytes.IndexByte(line, '{')
	if start < 0 || !bytes.Contains(line, []byte(`"signature"`)) {
		return c, false, nil
	}
	var holder struct {
		Checkpoint
		Logged *Checkpoint `json:"checkpoint"`
	}
	if json.Unmarshal(line[start:], &holder) != nil {
		return c, false, errors.New("the checkpoint is damaged; where there are several, each must be one line of JSON")
	}
	if holder.Logged != nil {
		return *holder.Logged, true, nil
	}
	return holder.Checkpoint, holder.Signature != nil, nil
}

func (c Checkpoint) verify(keys []ed25519.PublicKey) error {
	i := slices.IndexFunc(keys, func(key ed25519.PublicKey) bool { return keyID(key) == c.Key })
	switch {
	case i < 0:
		return fmt.Errorf("the checkpoint names the key %.32q, and the public key given is %q", c.Key, keyID(keys[0]))
	case !ed25519.Verify(keys[i], c.signed(), c.Signature):
		return errors.New("the checkpoint does not match its signature: it was edited or forged")
	}
	return nil
}
