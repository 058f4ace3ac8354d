package provenance

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/countersign-dev/countersign/store"
)

const (
	// maxSources is below pageEntries, so that all entries of one digest fit on a page.
	maxSources = 250
	// maxIndexed bounds the entries for what is not a message. It is about 25,000 different words.
	maxIndexed = 50_000
	// forgetAtOnce bounds how long a deletion holds its thread's lock.
	forgetAtOnce = 100
)

var (
	threads  = store.Table[Thread]("provenance.threads")
	messages = store.Table[message]("provenance.messages")
)

// A Thread sums up what its agent has read.
type Thread struct {
	ID string `json:"id"`
	// Untrusted is set once the agent has had text besides people's messages and trusted fields.
	Untrusted bool `json:"untrusted,omitzero"`
	// Incomplete is set if the indexes may lack some of that text.
	Incomplete bool `json:"incomplete,omitzero"`
	// Served is set if the server runs the thread's agent.
	Served bool     `json:"served,omitzero"`
	Labels []string `json:"labels,omitempty"`

	// Salt keeps anyone from working out two values with one digest.
	Salt     string   `json:"salt"`
	Sources  []source `json:"sources,omitempty"`
	Messages uint32   `json:"messages,omitzero"`
	Indexed  int      `json:"indexed,omitzero"`
}

// A source is a person's messages, all trusted fields, or one kind of untrusted text.
type source struct {
	Origin Origin `json:"origin"`
	Name   string `json:"name,omitempty"`
}

// Key is part of [store.Record].
func (t Thread) Key() string { return t.ID }

// Lock is part of [store.Record].
func (t Thread) Lock() store.Lock { return ThreadLock(t.ID) }

// ThreadLock guards a thread, its requests and what its agent has read.
func ThreadLock(thread string) store.Lock { return store.Lock("thread/" + thread) }

// Begin is for a thread whose agent has read nothing yet.
func Begin(tx *store.Tx, thread string) {
	threads.Put(tx, Thread{ID: thread, Served: true, Salt: rand.Text()})
}

// Of assumes the worst of a thread that has not been watched since it began.
func Of(tx *store.Tx, thread string) Thread {
	if t, found := threads.Get(tx, thread); found {
		return t
	}
	return Thread{ID: thread, Untrusted: true, Incomplete: true, Salt: rand.Text()}
}

// NoteUnwatched is for an agent that may read things that the server does not see.
func NoteUnwatched(tx *store.Tx, thread string) {
	t := Of(tx, thread)
	t.Untrusted, t.Incomplete = true, true
	threads.Put(tx, t)
}

// AddLabel marks a thread for good.
func AddLabel(tx *store.Tx, thread, label string) {
	if t := Of(tx, thread); !slices.Contains(t.Labels, label) {
		t.Labels = slices.Sorted(slices.Values(append(t.Labels, label)))
		threads.Put(tx, t)
	}
}

// Forget deletes a batch of all that could show what was said, and reports whether there is more.
// The labels stay, and so do the digests of single words that were typed and of trusted values.
func Forget(tx *store.Tx, thread string) (more bool) {
	batch := store.Range{Prefix: thread + "/", Reverse: true, Limit: forgetAtOnce}
	texts, pages := messages.Scan(tx, batch), passages.Scan(tx, batch)
	for _, m := range texts {
		messages.Delete(tx, m)
	}
	for _, p := range pages {
		passages.Delete(tx, p)
	}
	if t := Of(tx, thread); t.Untrusted && !t.Incomplete {
		t.Incomplete = true
		threads.Put(tx, t)
	}
	return max(len(texts), len(pages)) == forgetAtOnce
}

func (t Thread) digest(text string) uint64 {
	sum := sha256.Sum256([]byte(t.Salt + text))
	return binary.BigEndian.Uint64(sum[:])
}

// entries returns none if the thread has no room for another source.
func (t *Thread) entries(from source, texts []string, message uint32) []entry {
	place := slices.Index(t.Sources, from)
	if place < 0 && len(t.Sources) == maxSources {
		t.Untrusted, t.Incomplete = true, true
		return nil
	} else if place < 0 {
		place, t.Sources = len(t.Sources), append(t.Sources, from)
	}
	entries := make([]entry, len(texts))
	for i, text := range texts {
		entries[i] = entry{t.digest(text), uint8(place), message} //nolint:gosec // see maxSources
	}
	return entries
}
