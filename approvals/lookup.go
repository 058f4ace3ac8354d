package approvals

import (
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/store"
)

// MinTail is the fewest trailing characters that can stand for an ID.
const MinTail = 6

// A tail indexes an ID backwards, which turns "ends with" into a prefix scan.
type tail struct {
	Request string `json:"request"`
	Thread  string `json:"thread"`
}

func (t tail) Key() string      { return reversed(t.Request) }
func (t tail) Lock() store.Lock { return ThreadLock(t.Thread) }

func reversed(id string) string {
	runes := []rune(id)
	slices.Reverse(runes)
	return string(runes)
}

// find looks up a request by its ID or the tail of it, or says why it cannot.
func find(tx *store.Tx, ref string) (record, Refusal) {
	ref = strings.ToUpper(spell.ID(ref))
	if r, ok := requests.Get(tx, ref); ok {
		return r, ""
	}
	if len(ref) < MinTail {
		return record{}, NoSuchRequest
	}
	switch matches := tails.Scan(tx, store.Range{Prefix: reversed(ref), Limit: 2}); len(matches) {
	case 0:
		return record{}, NoSuchRequest
	case 1:
		r, _ := requests.Get(tx, matches[0].Request)
		return r, ""
	}
	return record{}, AmbiguousID
}

// Locks returns what a transaction must hold to change the request that ref, an ID
// or the tail of one, names. found is false if it names none at all.
func Locks(tx *store.Tx, ref string) (locks []store.Lock, found bool) {
	r, refusal := find(tx, ref)
	if refusal != "" {
		return nil, refusal == AmbiguousID
	}
	return r.locks(), true
}

// Get returns the request with this whole ID.
func Get(tx *store.Tx, id string) (Request, bool) {
	r, ok := requests.Get(tx, id)
	return r.withSteps(tx).view(), ok
}

// GetWithoutSteps is [Get] for a list. It leaves out the Items of a plan, which can be large.
func GetWithoutSteps(tx *store.Tx, id string) (Request, bool) {
	r, ok := requests.Get(tx, id)
	return r.view(), ok
}

// Open returns a thread's requests that are not settled, oldest first. A plan stands for its steps.
func Open(tx *store.Tx, thread string) []Request {
	var open []Request
	for _, o := range openRequests.Scan(tx, store.Range{Prefix: thread + "/"}) {
		r, _ := requests.Get(tx, o.Request)
		open = append(open, r.view())
	}
	return open
}

// Lookup returns the request that ref, an ID or the tail of one, names, whoever asks.
func Lookup(tx *store.Tx, ref string) (Request, Refusal) {
	r, missing := find(tx, ref)
	return r.withSteps(tx).view(), missing
}

// Newest returns a page of all requests, or of those in one state, whoever asks.
func Newest(tx *store.Tx, page Page, state State) (found []Request) {
	const batch = 256
	for span := (store.Range{Before: page.Before, Reverse: true, Limit: batch}); ; {
		records := requests.Scan(tx, span)
		for _, r := range records {
			if span.Before = r.ID; len(found) < page.Limit && (state == "" || r.view().State == state) {
				found = append(found, r.view())
			}
		}
		if len(records) < batch || len(found) >= page.Limit {
			return found
		}
	}
}

// CountOpen returns how many requests are not settled. It reads none of them.
func CountOpen(tx *store.Tx) int { return openRequests.Count(tx) }
