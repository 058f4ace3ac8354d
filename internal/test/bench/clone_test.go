package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/store"
)

// A specimen is all that the bot stored for one thread. Storing it again under new IDs
// fills a store in a fraction of the time that the conversations would take.
type specimen struct {
	root    string // the thread's timestamp
	ids     []string
	records []storedRecord
	jobs    []storedJob
	log     [][]byte
}

// These are the lines of a backup.
type (
	storedItem struct {
		Record *storedRecord
		Job    *storedJob
		Log    *store.LogEntry
	}
	storedRecord struct {
		Table      string
		Key, Value []byte
	}
	storedJob struct {
		Kind, Lane string
		Due        time.Time
		Payload    json.RawMessage
	}
)

func readBackup(ctx context.Context, t testing.TB, s *store.Store) (items []storedItem) {
	var backup bytes.Buffer
	require.NoError(t, s.Backup(ctx, &backup))
	for line := range bytes.Lines(backup.Bytes()) {
		var item storedItem
		if json.Unmarshal(line, &item) == nil { // not the first or the last line
			items = append(items, item)
		}
	}
	return items
}

var anyID = regexp.MustCompile(`0[0-9A-HJKMNP-TV-Z]{25}`)

// takeSpecimen reads a store that holds one thread, at rest.
func takeSpecimen(ctx context.Context, t testing.TB, s *store.Store, root string) specimen {
	sp := specimen{root: root}
	ofThread := func(data []byte) bool {
		ids := anyID.FindAllString(string(data), -1)
		sp.ids = append(sp.ids, ids...)
		return len(ids) > 0
	}
	for _, item := range readBackup(ctx, t, s) {
		switch {
		case item.Record != nil && ofThread(item.Record.Value):
			sp.records = append(sp.records, *item.Record)
		case item.Job != nil && ofThread(item.Job.Payload):
			require.Empty(t, item.Job.Lane, "a %s job is under way", item.Job.Kind)
			sp.jobs = append(sp.jobs, *item.Job)
		case item.Log != nil && ofThread(item.Log.Data):
			sp.log = append(sp.log, item.Log.Data)
		}
	}
	sp.ids = slices.Compact(slices.Sorted(slices.Values(sp.ids)))
	return sp
}

// clone stores count copies, each a second younger than the last and all older than sp.
func (sp specimen) clone(ctx context.Context, s *store.Store, count int) error {
	var group errgroup.Group
	group.SetLimit(512) // which share each commit
	for age := count; age > 0; age-- {
		group.Go(func() error {
			lock := store.Lock(fmt.Sprint(age))
			return s.Update(ctx, []store.Lock{lock}, func(tx *store.Tx) error { sp.put(tx, lock, sp.renaming(age)); return nil })
		})
	}
	return group.Wait()
}

func (sp specimen) renaming(age int) *strings.Replacer {
	pairs := []string{sp.root, fmt.Sprintf("%d.000100", 1_700_000_000-age)}
	for _, id := range sp.ids {
		other := ulid.MustNew(ulid.MustParse(id).Time()-uint64(age)*1000, ulid.DefaultEntropy()).String()
		pairs = append(pairs, id, other, reversed(id), reversed(other))
	}
	return strings.NewReplacer(pairs...)
}

// Requests are also kept by their IDs backwards.
func reversed(id string) string {
	letters := []byte(id)
	slices.Reverse(letters)
	return string(letters)
}

func (sp specimen) put(tx *store.Tx, lock store.Lock, names *strings.Replacer) {
	rename := func(data []byte) json.RawMessage { return json.RawMessage(names.Replace(string(data))) }
	for _, r := range sp.records {
		store.Table[rawRecord](r.Table).Put(tx, rawRecord{rename(r.Value), string(rename(r.Key)), lock})
	}
	for _, job := range sp.jobs {
		store.Queue[json.RawMessage](job.Kind).At(tx, job.Due, rename(job.Payload))
	}
	for _, entry := range sp.log {
		store.Log(tx, rename(entry))
	}
}

// A rawRecord is stored as its JSON is.
type rawRecord struct {
	json.RawMessage
	key  string
	lock store.Lock
}

func (r rawRecord) Key() string      { return r.key }
func (r rawRecord) Lock() store.Lock { return r.lock }
