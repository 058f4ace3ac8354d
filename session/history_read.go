package session

import "github.com/countersign-dev/countersign/store"

const (
	// historyWindow is how many of the newest entries a turn can see. All are kept.
	historyWindow = 1000
	// historyBytes bounds their text. No model's window holds as much.
	historyBytes = 8 << 20
	historyPage  = 50
)

// newestEntries returns what fits of the turns after one and through another, newest first.
// It reads a page at a time, so what does not fit is never loaded.
func newestEntries(tx *store.Tx, threadID string, after, through uint64) (found []entry) {
	pages := store.Range{Prefix: threadID + "/", Before: turnKey(threadID, through+1), Reverse: true, Limit: historyPage}
	for size := 0; ; {
		page := entries.Scan(tx, pages)
		for _, e := range page {
			if after > 0 && e.Turn <= after || len(found) == historyWindow || size > historyBytes {
				return found
			}
			found, size, pages.Before = append(found, e), size+e.size(), e.Key()
		}
		if len(page) < historyPage {
			return found
		}
	}
}

func (e entry) size() int {
	size := len(e.Text) + len(e.Arguments) + len(e.Result.Data)
	for _, q := range e.Quotes {
		size += len(q.Text)
	}
	for _, step := range e.Result.Steps {
		size += len(step.Arguments) + len(step.Reason) + step.detailsSize()
	}
	return size
}
