package bot_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
	"github.com/countersign-dev/countersign/store"
)

// A format1Card is an open card as the first release indexed it.
type format1Card struct {
	Request string `json:"request"`
	Thread  string `json:"thread"`
}

func (c format1Card) Key() string    { return c.Request }
func (format1Card) Lock() store.Lock { return "test" }

var format1Cards = store.Table[format1Card]("bot.open_cards")

// A keyed record stands for any that is to be deleted.
type keyed string

func (k keyed) Key() string    { return string(k) }
func (keyed) Lock() store.Lock { return "test" }

// This test is not parallel, as it counts the whole process's allocations.
func TestAnEventCostsTheSameAtTenTimesTheOpenCards(t *testing.T) {
	d := desk{rig.New(t, rig.Options{Edits: noCatchUp}), t}
	_, card := d.pending(rig.Channel, raise)
	events := map[string]string{
		"deletion": fmt.Sprintf(`{"type":"message","subtype":"message_deleted","channel":%q,"deleted_ts":"1.1","previous_message":{"user":%q,"text":"An answer"}}`, rig.Channel, card.User),
		"archive":  `{"type":"channel_archive","channel":"C0ELSEWHERE"}`,
	}
	allocations := func(open int) map[string]uint64 {
		d.Tamper("test", func(tx *store.Tx) {
			for i := range open {
				format1Cards.Put(tx, format1Card{store.FirstID(time.Unix(int64(i), 0)), "other"})
			}
		})
		d.Start()
		least := map[string]uint64{}
		for name, event := range events {
			least[name] = 1 << 60
			for range 4 { // the least leaves out work in the background, and work that is done once
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				d.retry(event)
				runtime.ReadMemStats(&after)
				least[name] = min(least[name], after.Mallocs-before.Mallocs)
			}
		}
		return least
	}
	usual, large := allocations(200), allocations(2000)
	t.Log(usual, large)
	for name := range events {
		assert.Less(t, large[name], 2*usual[name], name)
	}
}

func TestCardsOfTheFirstReleaseAreFoundWithoutTheIndex(t *testing.T) {
	d := newDesk(t, rig.Options{Edits: noCatchUp, Workspace: withChannel("C0OTHER", slacksim.Public)})
	kept, card := d.pending(rig.Channel, raise)
	d.pending("C0OTHER", raise)
	d.Tamper("test", func(tx *store.Tx) {
		for _, c := range format1Cards.Scan(tx, store.Range{}) {
			format1Cards.Put(tx, c)
			for _, channel := range []string{rig.Channel, "C0OTHER"} {
				store.Table[keyed]("bot.channel_cards").Delete(tx, keyed(channel+"/"+c.Request))
			}
		}
	})
	d.Start()
	d.must(d.Sim.Delete(d.Context(), card))
	d.await(kept, func(m slacksim.Message) bool { return rig.Is(rig.Card)(m) && m.TS != card.TS })
	d.must(d.Sim.Archive(d.Context(), "C0OTHER"))
	d.direct(rig.Support1, rig.Notice, "Undeliverable", "archived")
}

func TestAClosedChannelIsNoticedUnderItsNewID(t *testing.T) {
	d := newDesk(t, rig.Options{})
	d.pending(rig.Channel, raise)
	d.retry(`{"type":"channel_archive","channel":"C0ELSEWHERE"}`) // the index is whole, under the old ID
	d.must(d.Sim.ChangeChannelID(d.Context(), rig.Channel, "C0RENAMED"))
	d.must(d.Sim.Archive(d.Context(), "C0RENAMED"))
	d.direct(rig.Support1, rig.Notice, "Undeliverable", "archived")
}
