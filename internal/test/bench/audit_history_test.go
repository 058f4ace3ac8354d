package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/oklog/ulid/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/store"
)

const (
	betweenProposals = 20 * time.Second
	proposalsInBatch = 2000

	commandTarget    = 30 * time.Second
	commandMiBTarget = 100
)

// A story is one way that a request of the helpdesk goes.
type story struct {
	name, ask       string
	decider, button string
	ending          string        // what the agent says at the end
	share           int           // of a hundred requests
	wait            time.Duration // the longest that its decision takes
}

var stories = []story{
	{name: "read", ask: "get_ticket ticket_id=TKT-1", ending: "Box arrived crushed", share: 15},
	{name: "refused", ask: "set_priority ticket_id=TKT-3 priority=low", ending: "cannot be downgraded", share: 5},
	{name: "small refund", ask: "refund ticket_id=TKT-1 amount_cents=4500", ending: "was applied", share: 10},
	{name: "priority by lead1", ask: "set_priority ticket_id=TKT-1 priority=high", decider: rig.Lead1, button: "Approve", ending: "was applied", share: 35, wait: 8 * time.Second},
	{name: "priority by lead2", ask: "set_priority ticket_id=TKT-2 priority=high", decider: rig.Lead2, button: "Approve", ending: "was applied", share: 5, wait: time.Minute},
	{name: "denied refund", ask: "refund ticket_id=TKT-2 amount_cents=24000", decider: rig.Finance2, button: "Deny", ending: "was denied", share: 7, wait: 3 * time.Hour},
	{name: "refund", ask: "refund ticket_id=TKT-2 amount_cents=22000", decider: rig.Finance1, button: "Approve", ending: "was applied", share: 20, wait: time.Hour},
	{name: expiredStory, ask: "set_priority ticket_id=TKT-4 priority=high", ending: "expired", share: 3},
}

const (
	expiredStory = "expired"
	expiresAfter = 72 * time.Hour
)

// An auditHistory is a stopped helpdesk on bbolt with a long audit log. Its records are copies
// of those that the bot wrote for the stories, each time with a new ID, thread, ticket and time.
type auditHistory struct {
	*rig.Rig
	// requests counts by the story's name, and events by event. Both include the originals.
	requests, events map[string]int
	records          int
}

type timedRecord struct {
	at    time.Time
	event string
	data  json.RawMessage
}

// newAuditHistory writes at least that many records. They end a few days before now.
func newAuditHistory(t testing.TB, records int) *auditHistory {
	if rig.OnPostgres {
		t.Skip("only bbolt gets a long audit log")
	}
	h := &auditHistory{Rig: rig.New(t, rig.Options{}), requests: map[string]int{}, events: map[string]int{}}
	for _, s := range stories {
		h.play(s)
	}
	h.Bot.Stop()
	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(h.Dir, "data", "countersign.db")})
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	h.repeat(t, s, h.originals(t, s), records)
	return h
}

func (h *auditHistory) play(s story) {
	thread := h.Ask(rig.Support1, s.ask)
	if s.name == expiredStory {
		thread.Wait(rig.Card)
		h.Clock.Advance(expiresAfter)
	} else if s.decider != "" {
		h.Click(s.decider, thread.Wait(rig.Card), s.button)
	}
	thread.Wait(rig.Agent, s.ending)
	h.requests[s.name]++
}

// originals returns the records of each story's request.
func (h *auditHistory) originals(t testing.TB, s *store.Store) (ofStories [][]timedRecord) {
	var thread string
	require.NoError(t, s.ReadLog(t.Context(), func(entry store.LogEntry) error {
		var r rig.AuditRecord
		err := json.Unmarshal(entry.Data, &r)
		if h.count(r.Event); r.Action == "" || r.Thread == "" {
			return err
		}
		if r.Thread != thread {
			thread, ofStories = r.Thread, append(ofStories, nil)
		}
		last := &ofStories[len(ofStories)-1]
		*last = append(*last, timedRecord{r.Time, r.Event, slices.Clone(entry.Data)})
		return err
	}))
	require.Len(t, ofStories, len(stories))
	return ofStories
}

func (h *auditHistory) count(event string) { h.events[event]++; h.records++ }

func (h *auditHistory) repeat(t testing.TB, s *store.Store, originals [][]timedRecord, records int) {
	var hundred []int
	var recordsInHundred int
	forms := make([][]recordForm, len(stories))
	for i, story := range stories {
		hundred = append(hundred, slices.Repeat([]int{i}, story.share)...)
		recordsInHundred += story.share * len(originals[i])
		for _, r := range originals[i] {
			forms[i] = append(forms[i], formOf(r))
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	random.Shuffle(len(hundred), func(i, j int) { hundred[i], hundred[j] = hundred[j], hundred[i] })
	total := (records/recordsInHundred + 1) * len(hundred)
	now := time.Now().UTC().Add(-expiresAfter - time.Duration(total)*betweenProposals)

	var due []timedRecord
	for n := range total {
		i := hundred[n%len(hundred)]
		now = now.Add(betweenProposals)
		at, wait := now, stories[i].wait/8+time.Duration(random.Float64()*float64(stories[i].wait)*7/8)
		if h.requests[stories[i].name]++; stories[i].name == expiredStory {
			wait = expiresAfter
		}
		id := ulid.MustNew(ulid.Timestamp(now), ulid.DefaultEntropy()).String()
		for _, form := range forms[i] {
			due = append(due, form.fill(at, id, n))
			at, wait = at.Add(wait+time.Millisecond), 0
		}
		if n%proposalsInBatch == 0 {
			due = h.write(t, s, due, now)
		}
	}
	h.write(t, s, due, now.Add(2*expiresAfter))
}

// write logs the records from before that time in order, and returns the rest.
func (h *auditHistory) write(t testing.TB, s *store.Store, records []timedRecord, before time.Time) []timedRecord {
	slices.SortStableFunc(records, func(a, b timedRecord) int { return a.at.Compare(b.at) })
	n, _ := slices.BinarySearchFunc(records, before, func(r timedRecord, t time.Time) int { return r.at.Compare(t) })
	require.NoError(t, s.Update(t.Context(), []store.Lock{"history"}, func(tx *store.Tx) error {
		for _, r := range records[:n] {
			store.Log(tx, r.data)
		}
		return nil
	}))
	for _, r := range records[:n] {
		h.count(r.event)
	}
	return slices.Delete(records, 0, n)
}

// A recordForm is a record with blanks for what differs between its copies.
type recordForm struct {
	event        string
	text, blanks []string // a blank follows each text but the last
}

var blank = regexp.MustCompile(`"(time|request|thread|ticket_id)":"[^"]*"`)

func formOf(r timedRecord) recordForm {
	form := recordForm{event: r.event, text: blank.Split(string(r.data), -1)}
	for _, match := range blank.FindAllStringSubmatch(string(r.data), -1) {
		form.blanks = append(form.blanks, match[1])
	}
	return form
}

func (f recordForm) fill(at time.Time, id string, n int) timedRecord {
	values := map[string]string{
		"time": at.Format(time.RFC3339Nano), "request": id,
		"thread": rig.Channel + "/" + strconv.Itoa(1_700_000_000+n) + ".000100", "ticket_id": "TKT-" + strconv.Itoa(firstTicket+n),
	}
	data := []byte(f.text[0])
	for i, name := range f.blanks {
		data = fmt.Appendf(data, `"%s":"%s"%s`, name, values[name], f.text[i+1])
	}
	return timedRecord{at, f.event, data}
}

// timeCommand runs the built program on the history, adds its figures and returns what it printed.
func (h *auditHistory) timeCommand(t testing.TB, figures *table, name string, args ...string) []byte {
	var printed bytes.Buffer
	cmd := h.Command(append(strings.Fields(name), args...)...)
	cmd.Stdout, cmd.Stderr = &printed, &printed
	start := time.Now()
	require.NoError(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	var ownMiB, allMiB float64
	for ; len(ended) == 0; time.Sleep(10 * time.Millisecond) {
		ownMiB, allMiB = max(ownMiB, memoryMiB(cmd.Process, "RssAnon")), max(allMiB, memoryMiB(cmd.Process, "VmRSS"))
	}
	figures.under(fmt.Sprintf("`%s` on %d records", name, h.records), time.Since(start), commandTarget)
	require.NoError(t, <-ended, "%.2000s", printed.Bytes()[max(printed.Len()-2000, 0):])
	figures.figure("Its CPU", ms(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()))
	figures.check("Its memory, less mapped files", fmt.Sprintf("%.1f MiB", ownMiB), fmt.Sprint("under ", commandMiBTarget, " MiB"), ownMiB < commandMiBTarget)
	figures.figure("With the pages of the store's file, which the kernel can drop", fmt.Sprintf("%.1f MiB", allMiB))
	return printed.Bytes()
}

func TestAnAuditHistoryHoldsWhatItCounts(t *testing.T) {
	h := newAuditHistory(t, 200)
	events, proposed := map[string]int{}, map[string]bool{}
	for _, r := range h.AuditLog() {
		if events[r.Event]++; r.Event == "proposed" {
			proposed[r.Request] = true
		}
	}
	assert.Equal(t, events, h.events)
	assert.GreaterOrEqual(t, h.records, 200)
	assert.Len(t, proposed, events["decision"]+events["expired"])
	assert.Equal(t, h.requests["denied refund"], events["denied"])
	assert.Equal(t, h.requests[expiredStory], events["expired"])
}
