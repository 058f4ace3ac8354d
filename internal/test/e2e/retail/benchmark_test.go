package retail

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The benchmark's data and tasks are Sierra Research's, and are kept beside the repository.
const benchmark = "../../../../../shared/retail"

// A task is a customer's calls, and the state in which the benchmark's own tools left the shop.
type task struct {
	Name   string `json:"task"`
	Writes []struct {
		call
		Refused bool `json:"refused"`
	} `json:"writes"`
	Orders map[string]struct {
		Status   string   `json:"status"`
		Address1 string   `json:"address1"`
		ItemIDs  []string `json:"item_ids"`
		NetPaid  int      `json:"net_paid_cents"`
	} `json:"orders"`
	Users map[string]struct {
		Address1  string `json:"address1"`
		GiftCards int    `json:"gift_card_cents"`
	} `json:"users"`
}

// rounds groups the tasks so that no customer is in a round twice. A task touches only its
// customer's rows, so each finds those fresh, and a round needs only one bot.
func rounds(t *testing.T) (all [][]task) {
	seen := map[string]int{}
	for line := range strings.Lines(read(t, benchmark, "cases.jsonl")) {
		var next task
		require.NoError(t, json.Unmarshal([]byte(line), &next))
		require.Len(t, next.Users, 1)
		user := slices.Collect(maps.Keys(next.Users))[0]
		if seen[user] == len(all) {
			all = append(all, nil)
		}
		all[seen[user]] = append(all[seen[user]], next)
		seen[user]++
	}
	return all
}

func TestEachTaskIsOnePlanAndEndsInTheBenchmarksState(t *testing.T) {
	if _, err := os.Stat(benchmark); errors.Is(err, fs.ErrNotExist) {
		t.Skip("the benchmark is not beside the repository")
	}
	t.Parallel()
	data := read(t, benchmark, "data.sql")
	var cards, applied, refused atomic.Int64
	t.Cleanup(func() {
		assert.Equal(t, []int64{103, 174, 2}, []int64{cards.Load(), applied.Load(), refused.Load()}, "cards, calls applied and calls refused")
	})
	for i, round := range rounds(t) {
		t.Run(fmt.Sprint("round ", i+1), func(t *testing.T) {
			t.Parallel()
			s := openShop(t, data)
			for _, task := range round {
				right := s.withoutRefused(task)
				refused.Add(int64(len(task.Writes) - len(right)))
				if len(right) > 0 {
					s.checkShown(task, right, s.apply(right...))
					cards.Add(1)
				}
			}
			for _, task := range round {
				s.checkState(task)
			}
			applied.Add(int64(len(s.values("SELECT request FROM countersign_applied"))))
		})
	}
}

// withoutRefused first proposes the whole of a task that has a wrong call, as an agent would.
func (s *shop) withoutRefused(task task) (right []call) {
	var all []call
	var wrong []string
	for i, w := range task.Writes {
		if all = append(all, w.call); w.Refused {
			wrong = append(wrong, fmt.Sprintf("Step %d (%s)", i+1, w.Action))
		} else {
			right = append(right, w.call)
		}
	}
	if len(wrong) > 0 {
		told := s.refused(all...)
		assert.Equal(s.t, len(wrong), strings.Count(told, "Step "), told)
		for _, step := range wrong {
			assert.Contains(s.t, told, step)
		}
	}
	return right
}

// checkShown expects the product, the options and the price of each item that a call names.
func (s *shop) checkShown(task task, calls []call, shown string) {
	for _, c := range calls {
		for _, want := range s.values(`
			WITH named AS (
				SELECT name, options, price_cents FROM variants JOIN products ON products.id = product_id
				WHERE item_id IN (SELECT atom FROM json_tree(?) WHERE path LIKE '%item_ids%'))
			SELECT name FROM named UNION SELECT options FROM named
			UNION SELECT format('$%,d.%02d', price_cents / 100, price_cents % 100) FROM named`, string(c.Arguments)) {
			assert.Contains(s.t, shown, want, "task %s", task.Name)
		}
	}
}

func (s *shop) checkState(task task) {
	for id, want := range task.Orders {
		assert.Equal(s.t, []string{want.Status, want.Address1, strconv.Itoa(want.NetPaid)}, s.values(`
			SELECT status FROM orders WHERE id = ?1 UNION ALL SELECT address1 FROM orders WHERE id = ?1
			UNION ALL SELECT sum(cents) FROM payments WHERE order_id = ?1`, id), "task %s, order %s", task.Name, id)
		assert.ElementsMatch(s.t, want.ItemIDs, s.values("SELECT item_id FROM order_items WHERE order_id = ?", id), "task %s, order %s", task.Name, id)
	}
	for id, want := range task.Users {
		assert.Equal(s.t, []string{want.Address1, strconv.Itoa(want.GiftCards)}, s.values(`
			SELECT address1 FROM users WHERE id = ?1
			UNION ALL SELECT coalesce(sum(balance_cents), 0) FROM payment_methods WHERE user_id = ?1`, id), "task %s", task.Name)
	}
}
