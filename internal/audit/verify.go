package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// A Verdict describes a log in which nothing was found wrong.
type Verdict struct {
	Records uint64 `json:"records"`
	Hash    string `json:"hash"`
	// Covered is the checkpoint that reaches furthest. Nothing vouches for later records.
	Covered Checkpoint `json:"covered"`
}

// A chain is a log, read as far as last, and the checkpoints that it has yet to meet.
type chain struct {
	last     store.LogEntry
	ahead    []Checkpoint
	covered  Checkpoint
	restored uint64 // the record of a restore since covered
}

func newChain(checkpoints []Checkpoint) *chain {
	return &chain{ahead: slices.SortedStableFunc(slices.Values(checkpoints), func(a, b Checkpoint) int { return cmp.Compare(a.Seq, b.Seq) })}
}

// add takes an entry that is known to follow the last.
func (c *chain) add(entry store.LogEntry) error {
	c.last = entry
	if bytes.Contains(entry.Data, []byte(event.Restored)) && parse(entry).Event() == event.Restored {
		c.restored = entry.Seq
	}
	for ; len(c.ahead) > 0 && c.ahead[0].Seq == entry.Seq; c.ahead = c.ahead[1:] {
		if c.ahead[0].Hash != hex.EncodeToString(entry.Hash) {
			return fmt.Errorf("the log was rewritten: records %d to %d are not all those that the checkpoint of %s signed%s",
				min(c.covered.Seq+1, entry.Seq), entry.Seq, c.ahead[0].Time, c.restoreHint())
		}
		c.covered, c.restored = c.ahead[0], 0
	}
	return nil
}

func (c *chain) restoreHint() string {
	if c.restored == 0 {
		return ""
	}
	return fmt.Sprintf("; record %d says that the store was restored from a backup, which loses what was recorded after that backup", c.restored)
}

func (c *chain) end() (Verdict, error) {
	if len(c.ahead) > 0 {
		furthest := c.ahead[len(c.ahead)-1]
		return Verdict{}, fmt.Errorf("the log is cut off: it ends at record %d, and the checkpoint of %s signed %d records%s",
			c.last.Seq, furthest.Time, furthest.Seq, c.restoreHint())
	}
	return Verdict{c.last.Seq, hex.EncodeToString(c.last.Hash), c.covered}, nil
}

// VerifyStore checks the store's log against checkpoints that [ReadCheckpoints] returned.
func VerifyStore(ctx context.Context, s *store.Store, checkpoints []Checkpoint) (Verdict, error) {
	c := newChain(checkpoints)
	if err := cmp.Or(c.add(store.LogEntry{}), s.ReadLog(ctx, c.add)); err != nil {
		return Verdict{}, err
	}
	return c.end()
}

// VerifyExport does the same for a whole export in JSON Lines.
func VerifyExport(r io.Reader, checkpoints []Checkpoint) (Verdict, error) {
	c, file := newChain(checkpoints), &exportFile{lineReader: newLineReader(r)}
	for entry, err := (store.LogEntry{}), error(nil); ; {
		if err = c.add(entry); err != nil {
			return Verdict{}, err
		}
		if entry, err = file.next(c.last.Seq + 1); errors.Is(err, io.EOF) {
			return c.end()
		} else if err == nil {
			err = file.follows(c.last, entry)
		}
		if err != nil {
			return Verdict{}, err
		}
	}
}

type exportFile struct{ *lineReader }

// next returns the entry on the next line that is not blank.
func (f *exportFile) next(due uint64) (store.LogEntry, error) {
	var text []byte
	var err error
	for len(text) == 0 {
		if err != nil {
			return store.LogEntry{}, err
		}
		text, err = f.readLine()
		f.converted = f.converted || bytes.HasSuffix(text, []byte("\r\n"))
		text = bytes.TrimSpace(text)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return store.LogEntry{}, err
	}
	// A field beside these three, or one of them twice, would be read by people but not hashed.
	var line struct {
		Seq    uint64         `json:"seq"`
		Hash   string         `json:"hash"`
		Record jsontext.Value `json:"record"`
	}
	malformed := json.Unmarshal(text, &line, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))
	hash, notHex := hex.DecodeString(line.Hash)
	switch {
	case malformed == nil && notHex == nil && line.Seq != 0 && line.Record != nil:
		return store.LogEntry{Seq: line.Seq, Hash: hash, Data: line.Record}, nil
	case bytes.HasPrefix(text, []byte(`"seq",`)):
		return store.LogEntry{}, errors.New("this is a CSV export; only JSON Lines can be verified")
	case errors.Is(malformed, io.ErrUnexpectedEOF) && len(text) > 1:
		return store.LogEntry{}, fmt.Errorf("record %d is cut off partway, at line %d", due, f.line)
	}
	return store.LogEntry{}, fmt.Errorf("line %d, where record %d is due, is not as `audit export` writes it: it was edited or reformatted%s", f.line, due, f.encodingHint(text))
}

func (f *exportFile) follows(prev, entry store.LogEntry) error {
	want, at := prev.Next(entry.Data), f.line
	switch {
	case entry.Seq < want.Seq:
		return fmt.Errorf("record %d is repeated at line %d, after record %d", entry.Seq, at, prev.Seq)
	case entry.Seq > want.Seq:
		for later, err := f.next(0); err == nil; later, err = f.next(0) {
			if later.Seq == want.Seq {
				return fmt.Errorf("record %d is out of order: it belongs at line %d and is at line %d", want.Seq, at, f.line)
			}
		}
		return fmt.Errorf("record %d is missing: line %d holds record %d (an export made with a filter cannot be verified)", want.Seq, at, entry.Seq)
	case !bytes.Equal(entry.Hash, want.Hash):
		return fmt.Errorf("record %d, at line %d, does not match its hash: it was edited, or the one before was edited and hashed anew%s", entry.Seq, at, f.encodingHint(entry.Data))
	}
	return nil
}

// encodingHint explains what no decoding can undo: PowerShell reads a program's output
// in the console's code page, which garbles all but ASCII or turns it into "?".
func (f *exportFile) encodingHint(text []byte) string {
	if utf8.Valid(text) && (!f.converted || !bytes.ContainsFunc(text, func(r rune) bool { return r == '?' || r >= utf8.RuneSelf })) {
		return ""
	}
	return "; or a Windows code page garbled its characters outside ASCII, as PowerShell's > does: export with --out, and copy that file"
}
