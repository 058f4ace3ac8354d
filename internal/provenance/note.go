package provenance

import (
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/store"
)

// A message is the part of one that its sender typed. It is kept to check values of several words.
type message struct {
	Thread string   `json:"thread"`
	Number uint32   `json:"number"`
	Parts  []string `json:"parts"`
}

func (m message) Key() string      { return fmt.Sprintf("%s/%010d", m.Thread, m.Number) }
func (m message) Lock() store.Lock { return ThreadLock(m.Thread) }

// NoteMessage is for what a person says to the agent. unseen are the parts of text that the chat
// system did not show them.
func NoteMessage(tx *store.Tx, thread, person, text string, unseen []string) {
	t, from := Of(tx, thread), source{Typed, person}
	own, quoted := ownWords(text, unseen)
	t.Messages, t.Served = t.Messages+1, true
	var words, grams []string
	for _, part := range own {
		words, grams = append(words, typedWords(part)...), append(grams, gramsIn(part)...)
	}
	values.add(tx, thread, t.entries(from, words, 0))
	passages.add(tx, thread, t.entries(from, grams, t.Messages))
	messages.Put(tx, message{thread, t.Messages, own})
	t.noteUntrusted(tx, "a quote in a message", quoted)
	t.noteUntrusted(tx, "the hidden address of a link", unseen)
	threads.Put(tx, t)
}

// NoteUntrusted is for anything else that reaches the agent. from completes the sentence "It
// comes from…" on a card, so it must be the server's own words. An empty text stands for
// content that the server cannot read, such as a picture.
func NoteUntrusted(tx *store.Tx, thread, from string, texts ...string) {
	if len(texts) > 0 {
		t := Of(tx, thread)
		t.noteUntrusted(tx, from, texts)
		threads.Put(tx, t)
	}
}

func (t *Thread) noteUntrusted(tx *store.Tx, from string, texts []string) {
	var grams []string
	for _, text := range texts {
		t.Untrusted, grams = true, append(grams, gramsIn(text)...)
	}
	t.addIfRoom(tx, passages, source{Untrusted, from}, grams)
}

// NoteTrusted is for the whole values of trusted fields.
func NoteTrusted(tx *store.Tx, thread string, trusted []string) {
	if len(trusted) > 0 {
		t := Of(tx, thread)
		t.addIfRoom(tx, values, source{Origin: Trusted}, trusted)
		threads.Put(tx, t)
	}
}

func (t *Thread) addIfRoom(tx *store.Tx, to index, from source, texts []string) {
	switch texts = slices.Compact(slices.Sorted(slices.Values(texts))); {
	case len(texts) == 0:
	case t.Indexed+len(texts) > maxIndexed:
		t.Incomplete = true
	default:
		t.Indexed += to.add(tx, t.ID, t.entries(from, texts, 0))
	}
}
