package store

import (
	"context"
	"fmt"
	"slices"
)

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
