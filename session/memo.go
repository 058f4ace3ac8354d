package session

import (
	"crypto/rand"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// maxMemo bounds one memo, in bytes.
const maxMemo = 256 << 10

// Memos have a table of their own, so that nothing which shows entries can show one.
var memos = store.Table[memo]("session.memos")

type memo struct {
	Thread string `json:"thread"`
	Turn   uint64 `json:"turn"`
	ID     string `json:"id"`
	Seq    uint64 `json:"seq"` // of its entry
	Text   string `json:"text"`
}

func (m memo) Key() string      { return turnKey(m.Thread, m.Turn) + m.ID }
func (m memo) Lock() store.Lock { return approvals.ThreadLock(m.Thread) }

// SetMemo gives text to store with the next thing that the agent says or proposes in
// this turn, such as the reasoning that a model's server wants back. [Turn.History]
// returns it as that entry's Memo, and nothing else reads it. It replaces a memo that
// is not stored yet. One of more than 256 KiB is not stored.
func (t *Turn) SetMemo(text string) {
	if len(text) > maxMemo {
		t.service.cfg.Logger.Warn("the agent's memo is too long to store", "thread", t.place.Thread, "bytes", len(text))
		text = ""
	}
	t.memo = memo{Thread: t.place.Thread, Turn: t.input.Turn, ID: rand.Text(), Text: text}
}

// record adds an entry of the agent's to the turn. The store, and not the turn, knows
// whether the memo has an entry yet, because a transaction may run again.
func (t *Turn) record(tx *store.Tx, th *thread, e entry) {
	th.record(tx, t.input.Turn, e)
	if m := t.memo; m.Text != "" {
		if _, stored := memos.Get(tx, m.Key()); !stored {
			m.Seq = th.Last
			memos.Put(tx, m)
		}
	}
}

// memosOf returns a thread's memos by the Seq of their entries.
func memosOf(tx *store.Tx, threadID string) map[uint64]string {
	texts := map[uint64]string{}
	for _, m := range memos.Scan(tx, store.Range{Prefix: threadID + "/", Reverse: true, Limit: historyWindow}) {
		texts[m.Seq] = m.Text
	}
	return texts
}

// forgetMemos deletes the memos of the turns up to and including through.
func forgetMemos(tx *store.Tx, threadID string, through uint64) {
	for _, m := range memos.Scan(tx, store.Range{Prefix: threadID + "/", Before: turnKey(threadID, through+1)}) {
		memos.Delete(tx, m)
	}
}
