package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// logPage bounds how long reading the log keeps one snapshot open.
const logPage = 1000

// A LogEntry is one link of the chain. Its Hash is the SHA-256 of the previous
// hash (nothing, for the first), Seq as eight big-endian bytes, and Data.
type LogEntry struct {
	Seq  uint64
	Hash []byte
	Data []byte // JSON
}

// Next returns the entry that holds data and follows prev.
func (prev LogEntry) Next(data []byte) LogEntry {
	h := sha256.New()
	h.Write(prev.Hash)
	h.Write(binary.BigEndian.AppendUint64(nil, prev.Seq+1))
	h.Write(data)
	return LogEntry{Seq: prev.Seq + 1, Hash: h.Sum(nil), Data: data}
}

// Log appends entry to the log when the transaction commits.
func Log[T any](tx *Tx, entry T) {
	if tx.writable("the log") {
		tx.changes.log = append(tx.changes.log, encode(tx, entry))
	}
}

// ReadLog passes each entry to fn, oldest first, and checks the chain as it
// goes. It stops with an error at an entry that was edited, removed or moved, or
// if the log does not end at its recorded head.
func (s *Store) ReadLog(ctx context.Context, fn func(LogEntry) error) error {
	return s.ReadLogAfter(ctx, LogEntry{}, fn)
}

// ReadLogAfter is [Store.ReadLog] from an entry that was read before. It fails too if
// the log no longer leads on from that entry's hash.
func (s *Store) ReadLogAfter(ctx context.Context, known LogEntry, fn func(LogEntry) error) error {
	return walkLog(func(read func(transaction) error) error {
		return s.View(ctx, func(tx *Tx) error { return read(tx.txn) })
	}, known, fn)
}

// walkLog reads each page, with the head as it then stood, in one call of view.
func walkLog(view func(read func(transaction) error) error, last LogEntry, fn func(LogEntry) error) error {
	var head LogEntry
	for {
		var page []LogEntry
		err := view(func(txn transaction) (err error) {
			if head, err = txn.logHead(); err == nil {
				page, err = txn.logAfter(last.Seq, logPage)
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, entry := range page {
			if err := checkLink(last, entry, head); err != nil {
				return err
			}
			if err := fn(entry); err != nil {
				return err
			}
			last = entry
		}
		if len(page) < logPage {
			break
		}
	}
	switch {
	case last.Seq < head.Seq:
		return fmt.Errorf("the log is broken: it ends at record %d of %d", last.Seq, head.Seq)
	case last.Seq > head.Seq, !bytes.Equal(last.Hash, head.Hash):
		return fmt.Errorf("the log is broken: record %d is no longer what it was", last.Seq)
	}
	return nil
}

// within lets walkLog read every page in txn.
func within(txn transaction) func(read func(transaction) error) error {
	return func(read func(transaction) error) error { return read(txn) }
}

func checkLink(prev, entry, head LogEntry) error {
	want := prev.Next(entry.Data)
	switch {
	case entry.Seq != want.Seq:
		return fmt.Errorf("the log is broken: record %d is missing", want.Seq)
	case entry.Seq > head.Seq:
		return fmt.Errorf("the log is broken: record %d lies past its recorded end", entry.Seq)
	case !bytes.Equal(entry.Hash, want.Hash), entry.Seq == head.Seq && !bytes.Equal(entry.Hash, head.Hash):
		return fmt.Errorf("the log is broken: record %d does not match its hash", entry.Seq)
	}
	return nil
}

// LogBefore returns up to limit entries that come before seq, newest first. With a
// seq of zero it starts at the newest. It checks that they form a chain, which says
// nothing of the entries outside it.
func (s *Store) LogBefore(ctx context.Context, seq uint64, limit uint) (entries []LogEntry, err error) {
	var head LogEntry
	var last, skipped uint64
	err = s.View(ctx, func(tx *Tx) (err error) {
		if head, err = tx.txn.logHead(); err != nil {
			return err
		}
		if last = head.Seq; seq != 0 {
			last = min(last, seq-1)
		}
		skipped = last - min(last, uint64(limit))
		from := max(skipped, 1) - 1 // one more, for its hash

		entries, err = tx.txn.logAfter(from, int(last-from)) //nolint:gosec // at most limit+1
		return err
	})
	if err != nil {
		return nil, err
	}
	var prev LogEntry
	if skipped > 0 {
		if len(entries) == 0 || entries[0].Seq != skipped {
			return nil, fmt.Errorf("the log is broken: record %d is missing", skipped)
		}
		prev, entries = entries[0], entries[1:]
	}
	for _, entry := range entries {
		if err := checkLink(prev, entry, head); err != nil {
			return nil, err
		}
		prev = entry
	}
	if prev.Seq != last {
		return nil, fmt.Errorf("the log is broken: record %d is missing", prev.Seq+1)
	}
	slices.Reverse(entries)
	return entries, nil
}
