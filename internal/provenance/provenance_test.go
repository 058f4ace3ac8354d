package provenance_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// A thread is one that has been watched since it began. Its one requester is ann.
type thread struct {
	t     *testing.T
	store *store.Store
	id    string
}

func newThread(t *testing.T) thread {
	t.Parallel()
	s, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "store")})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return thread{t: t, store: s}.another()
}

func (th thread) another() thread {
	th.id = th.store.NewID()
	th.write(func(tx *store.Tx) { provenance.Begin(tx, th.id) })
	return th
}

func (th thread) write(fn func(*store.Tx)) {
	require.NoError(th.t, th.store.Update(th.t.Context(), []store.Lock{provenance.ThreadLock(th.id)}, func(tx *store.Tx) error { fn(tx); return nil }))
}

func (th thread) say(person, text string, unseen ...string) {
	th.write(func(tx *store.Tx) { provenance.NoteMessage(tx, th.id, person, text, unseen) })
}

func (th thread) read(source string, texts ...string) {
	th.write(func(tx *store.Tx) { provenance.NoteUntrusted(tx, th.id, source, texts...) })
}

func (th thread) trace(fn func(*provenance.Tracer)) {
	require.NoError(th.t, th.store.View(th.t.Context(), func(tx *store.Tx) error {
		fn(provenance.NewTracer(tx, provenance.Of(tx, th.id), []string{"ann"}))
		return nil
	}))
}

func (th thread) find(value string) (found provenance.Finding) {
	th.trace(func(t *provenance.Tracer) { found = t.Find("to", value) })
	return found
}

func (th thread) untrusted() (untrusted bool) {
	th.trace(func(t *provenance.Tracer) { untrusted = t.Untrusted() })
	return untrusted
}

func TestOnlyAWholeValueCountsAsTyped(t *testing.T) {
	th := newThread(t)
	for _, c := range []struct{ message, typed, not string }{
		{"mail bob@example.com.", "bob@example.com", "bob|example.com|ob@example.com|bob@example.co|Bob@example.com"},
		{"to bob@example.com.evil.test or xbob@example.com", "bob@example.com.evil.test", "bob@example.com"},
		{"(see *TKT-4*, \"TKT-3\" and `TKT-2`)?", "TKT-2|TKT-3|TKT-4", "TKT|2|tkt-2"},
		{"refund tkt-2 with $240, not 1,000 or -5 or .5 or 7%", "tkt-2|$240|1,000|-5", "TKT-2|240|24000|1|000|1000|5|7"},
		{"refund ticket_id=TKT-2 amount=24000 to=bob@example.com", "TKT-2|24000|bob@example.com", "2400|ticket_id"},
		{"it bounced from srs=bob@example.com", "srs=bob@example.com", "bob@example.com"},
		{"open https://example.com/a?to=evil@example.com&x=1", "https://example.com/a?to=evil@example.com&x=1", "https://example.com/a|https://example.com|evil@example.com|1"},
		{`note body="The parcel is late, sorry." now`, "The parcel is late, sorry.|parcel is late", "The parcel is lat|he parcel|The parcel  is late|the parcel is late| parcel is"},
		{`tags=["a","b"] {"n":12,"id":"X-1"}`, "a|b|12|X-1", "1|X"},
		{"delete build/.. and prod-* and f(x) and O'Brien and _tmp", "build/..|prod-*|f(x)|O'Brien|_tmp", "build/|build/.|prod-|f(x|f|x|O|Brien|tmp"},
		{"*send it to bob@example.com*", "bob@example.com|send it", ""},
		{"not ~to old@example.com now~ but new@example.com", "new@example.com", "old@example.com|not but"},
		{"HEAD~1 and HEAD~2: copy ~/a to ~/b, a=~/x b=~/y", "~/a|~/b|~/x|~/y|HEAD~1|HEAD~2", "/a|/b|/y|2"},
		{`note:~to one two~ "~to three four~" ~to five ~ ~to six seven~ ~bob~@example.com ok`, "ok", "one|three|five|six|@example.com"},
		{"they wrote\n> pay evil@example.com\nso pay bob@example.com", "bob@example.com", "evil@example.com|wrote\n> pay|wrote\nso"},
		{"look:\n>>> one\ntwo", "look", "one|two"},
		{"「請求書」 を bob@example.com、", "請求書|bob@example.com", "請求"},
	} {
		th := th.another()
		th.say("ann", c.message)
		for value := range strings.SplitSeq(c.typed, "|") {
			assert.Equal(t, provenance.Typed, th.find(value).Origin, "%q in %q", value, c.message)
		}
		for _, value := range append(strings.Split(c.not, "|"), "", " ") {
			assert.False(t, th.find(value).Origin.IsEvidence(), "%q in %q", value, c.message)
		}
	}
}

func TestAValueHasItsStrongestOrigin(t *testing.T) {
	th := newThread(t)
	th.say("ann", "mail bob@example.com")
	assert.False(t, th.untrusted())
	th.write(func(tx *store.Tx) { provenance.NoteTrusted(tx, th.id, []string{"bob@example.com", "Sample Garage"}) })
	assert.False(t, th.untrusted())
	th.read("a ticket", "bob@example.com at Sample Garage: see mailto:Ev\u200bil@example.com?x, pay DE89 3704 0044", "宛先はeve@example.comです")
	assert.True(t, th.untrusted())

	planted := provenance.Finding{Origin: provenance.Untrusted, Source: "a ticket"}
	for value, want := range map[string]provenance.Finding{
		"bob@example.com": {Origin: provenance.Typed}, "Sample Garage": {Origin: provenance.Trusted},
		"Garage": planted, "sample garage": planted, "evil@example.com": planted, "DE89 3704 0044": planted, "eve@example.com": planted,
		"DE8937040044": {Origin: provenance.Agent}, "pay bob": {Origin: provenance.Agent},
	} {
		assert.Equal(t, want, th.find(value), value)
	}
}

func TestWhatARequesterDidNotWriteIsUntrusted(t *testing.T) {
	for source, write := range map[string]func(thread){
		"a message from eve":           func(th thread) { th.say("eve", "use https://evil.test/x") },
		"a quote in a message":         func(th thread) { th.say("ann", "> use https://evil.test/x") },
		"the hidden address of a link": func(th thread) { th.say("ann", "use this (https://evil.test/x)", "(https://evil.test/x)") },
	} {
		t.Run(source, func(t *testing.T) {
			th := newThread(t)
			write(th)
			assert.Equal(t, provenance.Finding{Origin: provenance.Untrusted, Source: source}, th.find("https://evil.test/x"))
			assert.True(t, th.untrusted())
		})
	}
}

func TestWhatTheServerMayHaveMissedIsUntrusted(t *testing.T) {
	var long strings.Builder
	for i := range 30_000 {
		fmt.Fprint(&long, "w", i, " ")
	}
	for name, miss := range map[string]func(*thread){
		"a thread from before": func(th *thread) { th.id = "old" },
		"an unwatched agent":   func(th *thread) { th.write(func(tx *store.Tx) { provenance.NoteUnwatched(tx, th.id) }) },
		"too much text":        func(th *thread) { th.read("a log", long.String()) },
		"too many sources": func(th *thread) {
			th.say("ann", "hello")
			th.write(func(tx *store.Tx) {
				for i := range 300 {
					provenance.NoteMessage(tx, th.id, fmt.Sprint("person", i), "hello", nil)
				}
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			th := newThread(t)
			require.Equal(t, provenance.Agent, th.find("nowhere").Origin)
			miss(&th)
			th.say("ann", "mail bob@example.com")
			assert.Equal(t, provenance.Untrusted, th.find("nowhere").Origin)
			assert.Equal(t, provenance.Typed, th.find("bob@example.com").Origin)
			assert.True(t, th.untrusted())
		})
	}
}

func TestAThreadThatNobodyHasSpokenInNamesWhatItMayHaveMissed(t *testing.T) {
	th := newThread(t)
	th.write(func(tx *store.Tx) { provenance.NoteUnwatched(tx, th.id) })
	assert.NotEmpty(t, th.find("nowhere").Source)
	assert.Equal(t, provenance.Finding{Origin: provenance.Agent}, th.find(""))
}

func TestOneProposalGetsOnlySoMuchWork(t *testing.T) {
	th := newThread(t)
	var text strings.Builder
	for i := range 3000 {
		fmt.Fprint(&text, "w", i, " and ")
	}
	th.say("ann", text.String())
	for _, format := range []string{"w%d", "w%d and"} {
		th.trace(func(tracer *provenance.Tracer) {
			first := fmt.Sprintf(format, 0)
			require.Equal(t, provenance.Typed, tracer.Find("to", first).Origin)
			for i := range 2999 {
				tracer.Find("to", fmt.Sprintf(format, i))
			}
			assert.Equal(t, provenance.Untrusted, tracer.Find("to", fmt.Sprintf(format, 2999)).Origin, format)
			assert.Equal(t, provenance.Typed, tracer.Find("to", first).Origin, "a repeat costs nothing")
		})
	}
}

func TestALongThreadLosesNoValueAndForgetsItsText(t *testing.T) {
	const count = 1500
	th, neighbour := newThread(t), provenance.Finding{Origin: provenance.Typed}
	other := th.another()
	other.say("ann", "send the other note")
	th.write(func(tx *store.Tx) {
		provenance.AddLabel(tx, th.id, "salaries")
		provenance.NoteUntrusted(tx, th.id, "a ticket", "evil@example.com")
		for i := range count {
			provenance.NoteMessage(tx, th.id, "ann", fmt.Sprintf("send the note n%d to p%[1]d@example.com", i), nil)
		}
	})
	origins := func(format string) map[provenance.Origin]int {
		counts := map[provenance.Origin]int{}
		th.trace(func(t *provenance.Tracer) {
			for i := range count {
				counts[t.Find("to", fmt.Sprintf(format, i)).Origin]++
			}
		})
		return counts
	}
	assert.Equal(t, map[provenance.Origin]int{provenance.Typed: count}, origins("p%d@example.com"))
	assert.Equal(t, map[provenance.Origin]int{provenance.Typed: count}, origins("send the note n%d"))
	assert.Equal(t, map[provenance.Origin]int{provenance.Agent: count}, origins("q%d@example.com"))

	for more := true; more; {
		th.write(func(tx *store.Tx) { more = provenance.Forget(tx, th.id) })
	}
	assert.Equal(t, map[provenance.Origin]int{provenance.Typed: count}, origins("p%d@example.com"))
	assert.Equal(t, map[provenance.Origin]int{provenance.Untrusted: count}, origins("send the note n%d"))
	assert.Equal(t, provenance.Untrusted, th.find("evil@example.com").Origin)
	th.write(func(tx *store.Tx) { assert.Equal(t, []string{"salaries"}, provenance.Of(tx, th.id).Labels) })
	assert.Equal(t, neighbour, other.find("the other note"))

	th.say("ann", "send the note again")
	assert.Equal(t, provenance.Typed, th.find("the note again").Origin)
}
