package provenance

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/countersign-dev/countersign/store"
)

// An index leads from the digest of a text to its sources. A record for each word would make
// every message cost dozens of writes, so entries share pages, and a full page splits in two.
type index struct{ store.Table[page] }

var (
	// values has what counts as evidence: whole words that were typed, and trusted values.
	values = index{"provenance.values"}
	// passages has the grams of messages and of untrusted text.
	passages = index{"provenance.passages"}
)

const (
	pageEntries = 256
	entrySize   = 8 + 1 + 4
)

type entry struct {
	digest  uint64
	source  uint8  // a place in [Thread.Sources]
	message uint32 // the newest of that source's that has the text
}

func (e entry) compare(other entry) int {
	return cmp.Or(cmp.Compare(e.digest, other.digest), cmp.Compare(e.source, other.source))
}

// A page has a thread's entries whose digests are from Low to High, in order.
type page struct {
	Thread  string `json:"thread"`
	Low     uint64 `json:"low"`
	High    uint64 `json:"high"`
	Entries []byte `json:"entries"`
}

func (p page) Key() string      { return fmt.Sprintf("%s/%016x", p.Thread, p.Low) }
func (p page) Lock() store.Lock { return ThreadLock(p.Thread) }

func (p page) covers(digest uint64) bool { return p.Low <= digest && digest <= p.High }

func (p page) entries() []entry {
	entries := make([]entry, 0, len(p.Entries)/entrySize)
	for data := range slices.Chunk(p.Entries, entrySize) {
		entries = append(entries, entry{binary.BigEndian.Uint64(data), data[8], binary.BigEndian.Uint32(data[9:])})
	}
	return entries
}

// with returns p with these entries, in as many parts as they need.
func (p page) with(entries []entry) []page {
	if len(entries) > pageEntries {
		lower, upper, middle := p, p, p.Low+(p.High-p.Low)/2
		lower.High, upper.Low = middle, middle+1
		cut := firstFrom(entries, upper.Low)
		return append(lower.with(entries[:cut]), upper.with(entries[cut:])...)
	}
	p.Entries = make([]byte, 0, len(entries)*entrySize)
	for _, e := range entries {
		p.Entries = binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint64(p.Entries, e.digest), e.source), e.message)
	}
	return []page{p}
}

func firstFrom(sorted []entry, digest uint64) int {
	i, _ := slices.BinarySearchFunc(sorted, digest, func(e entry, digest uint64) int { return cmp.Compare(e.digest, digest) })
	return i
}

// pageFor returns an empty page past the last one. [Forget] deletes from that end.
func (ix index) pageFor(tx *store.Tx, thread string, digest uint64) page {
	found := ix.Scan(tx, store.Range{Prefix: thread + "/", Before: page{Thread: thread, Low: digest}.Key() + "0", Reverse: true, Limit: 1})
	switch {
	case len(found) == 0:
		return page{Thread: thread, High: math.MaxUint64}
	case !found[0].covers(digest):
		return page{Thread: thread, Low: found[0].High + 1, High: math.MaxUint64}
	}
	return found[0]
}

// add returns how many of the entries are new. The others replace those that were there.
func (ix index) add(tx *store.Tx, thread string, entries []entry) (added int) {
	slices.SortFunc(entries, entry.compare)
	var changed []page
	for len(entries) > 0 {
		p := ix.pageFor(tx, thread, entries[len(entries)-1].digest)
		from, old := firstFrom(entries, p.Low), p.entries()
		merged := slices.Concat(entries[from:], old)
		slices.SortStableFunc(merged, entry.compare)
		if merged = slices.CompactFunc(merged, func(a, b entry) bool { return a.compare(b) == 0 }); !slices.Equal(merged, old) {
			changed, added = append(changed, p.with(merged)...), added+len(merged)-len(old)
		}
		entries = entries[:from]
	}
	for _, p := range changed { // last, since each write makes the transaction's later scans dearer
		ix.Put(tx, p)
	}
	return added
}

// A reader reads each page of an index once.
type reader struct {
	index
	pages []page
}

func (r *reader) find(tx *store.Tx, thread string, digest uint64) []entry {
	i := slices.IndexFunc(r.pages, func(p page) bool { return p.covers(digest) })
	if i < 0 {
		i, r.pages = len(r.pages), append(r.pages, r.pageFor(tx, thread, digest))
	}
	return slices.DeleteFunc(r.pages[i].entries(), func(e entry) bool { return e.digest != digest })
}
