package retail

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// The orders and items of testdata/shop.sql.
const (
	pending, delivered, processed, cancelled = "#W0000001", "#W0000002", "#W0000003", "#W0000004"
	modified, returned, exchanged, noOrder   = "#W0000005", "#W0000006", "#W0000007", "#W9999999"

	white, blue, gold, soldOut, grey = "1000000001", "1000000002", "1000000003", "1000000004", "1000000005"
	lamp, noItem                     = "2000000001", "9999999999"

	exchange, modifyItems = "exchange_delivered_order_items", "modify_pending_order_items"
	newAddress            = `"address1":"9 Elm St","address2":"Flat 2","city":"Boston","state":"MA","country":"USA","zip":"02108"`
)

func openOurShop(t *testing.T) *shop { return openShop(t, read(t, "testdata", "shop.sql")) }

func callOf(action, format string, values ...any) call {
	return call{action, fmt.Appendf(nil, "{"+format+"}", values...)}
}

func list(items []string) string { return `["` + strings.Join(items, `","`) + `"]` }

func giveBack(order, method string, items ...string) call {
	return callOf("return_delivered_order_items", `"order_id":%q,"item_ids":%s,"payment_method_id":%q`, order, list(items), method)
}

// swap replaces one white mug with each of items.
func swap(action, order, method string, items ...string) call {
	return swapThese(action, order, method, strings.Fields(strings.Repeat(white+" ", len(items))), items...)
}

func swapThese(action, order, method string, old []string, items ...string) call {
	return callOf(action, `"order_id":%q,"item_ids":%s,"new_item_ids":%s,"payment_method_id":%q`, order, list(old), list(items), method)
}

func payWith(order, method string) call {
	return callOf("modify_pending_order_payment", `"order_id":%q,"payment_method_id":%q`, order, method)
}

func cancel(order, reason string) call {
	return callOf("cancel_pending_order", `"order_id":%q,"reason":%q`, order, reason)
}

func ship(order string) call {
	return callOf("modify_pending_order_address", `"order_id":%q,`+newAddress, order)
}

func move(user string) call { return callOf("modify_user_address", `"user_id":%q,`+newAddress, user) }

// wrongCalls are listed under the reason that they must get.
func wrongCalls() map[string][]call {
	const card, why = "credit_card_1", "no longer needed"
	both := func(method string, old []string, items ...string) []call {
		return []call{swapThese(exchange, delivered, method, old, items...), swapThese(modifyItems, pending, method, old, items...)}
	}
	one, two, three := []string{white}, []string{white, white}, []string{white, white, white}
	wrong := map[string][]call{
		"no such order": {
			giveBack(noOrder, card, white), swap(exchange, noOrder, card, blue), swap(modifyItems, noOrder, card, blue),
			payWith(noOrder, "paypal_1"), cancel(noOrder, why), ship(noOrder),
		},
		"no such customer":       {move("kim_poe_3")},
		"does not hold":          append(both(card, []string{blue}, gold), giveBack(delivered, card, white, lamp)),
		"not that many":          append(both(card, three, blue, blue, blue), giveBack(delivered, card, three...)),
		"one new item for each":  append(both(card, two, blue), both(card, one, blue, gold)...),
		"does not exist":         both(card, two, blue, noItem),
		"out of stock":           both(card, two, blue, soldOut),
		"the same product":       both(card, two, blue, lamp),
		"with other options":     both(card, two, blue, white),
		"no such payment method": append(both("gift_card_2", one, blue), giveBack(delivered, "gift_card_2", white), payWith(pending, "gift_card_2")),
		"does not have enough":   append(both("gift_card_5", one, gold), payWith(pending, "gift_card_5")),
		"the method that paid":   {giveBack(delivered, "paypal_1", white)},
		"with that method":       {payWith(pending, card)},
		"arguments do not fit":   {cancel(pending, "found it cheaper"), giveBack(delivered, card), ship("W0000001")},
	}
	for _, order := range []string{pending, processed, cancelled, modified, returned, exchanged} {
		wrong["Only a delivered order"] = append(wrong["Only a delivered order"], giveBack(order, card, white), swap(exchange, order, card, blue))
	}
	for _, order := range []string{delivered, processed, cancelled, modified, returned, exchanged} {
		wrong["no longer pending"] = append(wrong["no longer pending"], swap(modifyItems, order, card, blue), payWith(order, "paypal_1"), cancel(order, why))
		if order != modified {
			wrong["no longer pending"] = append(wrong["no longer pending"], ship(order))
		}
	}
	return wrong
}

func TestWrongCallsAreRefusedWithTheirReason(t *testing.T) {
	t.Parallel()
	s := openOurShop(t)
	for reason, all := range wrongCalls() {
		for calls := range slices.Chunk(all, 10) { // the agent repeats no more reasons than that
			told := s.refused(calls...)
			assert.Equal(t, len(calls), strings.Count(told, reason), "%q in:\n%s", reason, told)
		}
	}
}

const (
	lines     = "SELECT concat_ws(' ', item_id, price_cents, exchange_for, settle_with) FROM order_items WHERE order_id = ? ORDER BY line"
	paid      = "SELECT payment_method_id || ' ' || sum(cents) FROM payments WHERE order_id = ? GROUP BY payment_method_id ORDER BY 1"
	giftCards = "SELECT balance_cents FROM payment_methods WHERE user_id = 'ann_lee_1' AND source = 'gift_card' ORDER BY id"
)

func TestAnOrderCanHoldAnItemTwice(t *testing.T) {
	t.Parallel()
	s := openOurShop(t)
	s.exec("UPDATE orders SET status = 'delivered' WHERE id = '" + processed + "'")
	shown := s.apply(giveBack(processed, "gift_card_5", white), swap(exchange, delivered, "paypal_1", gold, grey), swap(modifyItems, pending, "gift_card_5", blue))
	for _, want := range []string{"Ann Lee", "Mug", "color: gold", "$15.01", "$3.01"} {
		assert.Contains(t, shown, want)
	}
	assert.NotContains(t, shown, "1501")
	assert.Equal(t, []string{white + " 1000 gift_card_5", white + " 1000"}, s.values(lines, processed))
	assert.Equal(t, []string{white + " 1000 " + gold + " paypal_1", white + " 1000 " + grey + " paypal_1"}, s.values(lines, delivered))
	assert.Equal(t, []string{blue + " 1500", white + " 1000"}, s.values(lines, pending))
	assert.Equal(t, []string{"0", "5000"}, s.values(giftCards), "a card may be used to its last cent")
}

func TestACancellationRefundsTheMethodThatPaidLast(t *testing.T) {
	t.Parallel()
	s := openOurShop(t)
	s.apply(payWith(pending, "gift_card_50"), ship(pending), move("ann_lee_1"))
	assert.Equal(t, []string{"credit_card_1 0", "gift_card_50 2000"}, s.values(paid, pending))
	assert.Equal(t, []string{"500", "3000"}, s.values(giftCards))
	assert.Equal(t, []string{pending, "ann_lee_1"}, s.values(`
		SELECT id FROM (SELECT id, address1, address2, city, state, zip FROM orders UNION SELECT id, address1, address2, city, state, zip FROM users)
		WHERE (address1, address2, city, state, zip) = ('9 Elm St', 'Flat 2', 'Boston', 'MA', '02108') ORDER BY id`))

	assert.Contains(t, s.apply(cancel(pending, "ordered by mistake")), "$20.00")
	assert.Equal(t, []string{"credit_card_1 0", "gift_card_50 0"}, s.values(paid, pending))
	assert.Equal(t, []string{"500", "5000"}, s.values(giftCards))
}

// Each of these steps is right by itself, so only the check before its own write can refuse it.
func TestStepsThatAreWrongTogetherChangeNothing(t *testing.T) {
	t.Parallel()
	s := openOurShop(t)
	s.exec("UPDATE orders SET status = 'pending' WHERE id = '" + processed + "'")
	for reason, second := range map[string]call{
		"its items have been changed already": cancel(pending, "no longer needed"),
		"does not have enough":                swap(modifyItems, processed, "gift_card_5", blue),
	} {
		thread := s.propose(swap(modifyItems, pending, "gift_card_5", blue), second)
		s.approve(thread)
		thread.Wait(rig.Card, reason)
		assert.Equal(t, []string{white + " 1000", white + " 1000"}, s.values(lines, pending))
		assert.Equal(t, []string{"500", "5000"}, s.values(giftCards))
	}
}
