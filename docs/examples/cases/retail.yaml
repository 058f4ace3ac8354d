# countersign policy test --config docs/examples/retail.yaml docs/examples/cases/retail.yaml
#
# A case for each rule. The first case of an action is right, and the others differ from it in one thing.
cases:
  # ---- A return
  - action: return_delivered_order_items
    requester: support1
    args: &return {order_id: "#W0000001", item_ids: ["1000000001"], payment_method_id: paypal_1}
    facts:
      order: &delivered {status: delivered, customer: Ann Lee}
      gives_up: &white_mug [{line: 1, product: Mug, options: "color: white", price: 1000}]
      refund: &ten {cents: 1000}
      method: &original {takes_refund: 1}
    expect: approve
    deciders: [lead1, lead2]
    title: "Return $10.00 of order #W0000001"
  - action: return_delivered_order_items
    requester: support1
    args: *return
    facts: {order: null, gives_up: *white_mug, refund: *ten, method: *original}
    expect: deny
    reason: no such order
  - action: return_delivered_order_items
    requester: support1
    args: *return
    facts: {order: &pending {status: pending, customer: Ann Lee}, gives_up: *white_mug, refund: *ten, method: *original}
    expect: deny
    reason: Only a delivered order
  - action: return_delivered_order_items
    requester: support1
    args: *return
    facts: {order: *delivered, gives_up: [], refund: *ten, method: *original}
    expect: deny
    reason: does not hold
  - action: return_delivered_order_items
    requester: support1
    args: *return
    facts: {order: *delivered, gives_up: *white_mug, refund: *ten, method: null}
    expect: deny
    reason: no such payment method
  - action: return_delivered_order_items
    requester: support1
    args: *return
    facts: {order: *delivered, gives_up: *white_mug, refund: *ten, method: {takes_refund: 0}}
    expect: deny
    reason: the method that paid

  # ---- An exchange
  - name: a gift card may be used to its last cent
    action: exchange_delivered_order_items
    requester: support1
    args: &swap {order_id: "#W0000001", item_ids: ["1000000001"], new_item_ids: ["1000000002"], payment_method_id: gift_card_1}
    facts:
      order: *delivered
      gives_up: *white_mug
      gets: &blue_mug [{product: Mug, options: "color: blue", price: 1500}]
      wrong_swap: null
      due: &five {cents: 500}
      method: &gift_card {source: gift_card, balance_cents: 500}
    expect: approve
  - action: exchange_delivered_order_items
    requester: support1
    args: *swap
    facts: {order: null, gives_up: *white_mug, gets: *blue_mug, wrong_swap: null, due: *five, method: *gift_card}
    expect: deny
    reason: no such order
  - action: exchange_delivered_order_items
    requester: support1
    args: *swap
    facts: {order: *pending, gives_up: *white_mug, gets: *blue_mug, wrong_swap: null, due: *five, method: *gift_card}
    expect: deny
    reason: Only a delivered order
  - action: exchange_delivered_order_items
    requester: support1
    args: *swap
    facts: {order: *delivered, gives_up: [], gets: *blue_mug, wrong_swap: null, due: *five, method: *gift_card}
    expect: deny
    reason: does not hold
  - action: exchange_delivered_order_items
    requester: support1
    args: &uneven {order_id: "#W0000001", item_ids: ["1000000001"], new_item_ids: ["1000000002", "1000000003"], payment_method_id: gift_card_1}
    facts: {order: *delivered, gives_up: *white_mug, gets: *blue_mug, wrong_swap: null, due: *five, method: *gift_card}
    expect: deny
    reason: one new item for each
  - action: exchange_delivered_order_items
    requester: support1
    args: *swap
    facts: {order: *delivered, gives_up: *white_mug, gets: [], wrong_swap: null, due: *five, method: *gift_card}
    expect: deny
    reason: out of stock
  - action: exchange_delivered_order_items
    requester: support1
    args: *swap
    facts: {order: *delivered, gives_up: *white_mug, gets: *blue_mug, wrong_swap: {same_item: 0}, due: *five, method: *gift_card}
    expect: deny
    reason: the same product
  - action: exchange_delivered_order_items
    requester: support1
    args: *swap
    facts: {order: *delivered, gives_up: *white_mug, gets: *blue_mug, wrong_swap: null, due: *five, method: null}
    expect: deny
    reason: no such payment method
  - action: exchange_delivered_order_items
    requester: support1
    args: *swap
    facts: {order: *delivered, gives_up: *white_mug, gets: *blue_mug, wrong_swap: null, due: {cents: 501}, method: *gift_card}
    expect: deny
    reason: does not have enough

  # ---- The items of a pending order
  - name: a lead cannot approve their own request
    action: modify_pending_order_items
    requester: lead1
    args: *swap
    facts: {order: *pending, gives_up: *white_mug, gets: *blue_mug, wrong_swap: null, due: *five, method: *gift_card}
    expect: approve
    deciders: [lead2]
  - action: modify_pending_order_items
    requester: support1
    args: *swap
    facts: {order: null, gives_up: *white_mug, gets: *blue_mug, wrong_swap: null, due: *five, method: *gift_card}
    expect: deny
    reason: no such order
  - action: modify_pending_order_items
    requester: support1
    args: *swap
    facts: {order: &modified {status: pending (item modified), customer: Ann Lee}, gives_up: *white_mug, gets: *blue_mug, wrong_swap: null, due: *five, method: *gift_card}
    expect: deny
    reason: changed already
  - action: modify_pending_order_items
    requester: support1
    args: *swap
    facts: {order: *pending, gives_up: [], gets: *blue_mug, wrong_swap: null, due: *five, method: *gift_card}
    expect: deny
    reason: does not hold
  - action: modify_pending_order_items
    requester: support1
    args: *uneven
    facts: {order: *pending, gives_up: *white_mug, gets: *blue_mug, wrong_swap: null, due: *five, method: *gift_card}
    expect: deny
    reason: one new item for each
  - action: modify_pending_order_items
    requester: support1
    args: *swap
    facts: {order: *pending, gives_up: *white_mug, gets: [], wrong_swap: null, due: *five, method: *gift_card}
    expect: deny
    reason: out of stock
  - action: modify_pending_order_items
    requester: support1
    args: *swap
    facts: {order: *pending, gives_up: *white_mug, gets: *blue_mug, wrong_swap: {same_item: 0}, due: *five, method: *gift_card}
    expect: deny
    reason: the same product
  - action: modify_pending_order_items
    requester: support1
    args: *swap
    facts: {order: *pending, gives_up: *white_mug, gets: *blue_mug, wrong_swap: null, due: *five, method: null}
    expect: deny
    reason: no such payment method
  - action: modify_pending_order_items
    requester: support1
    args: *swap
    facts: {order: *pending, gives_up: *white_mug, gets: *blue_mug, wrong_swap: null, due: {cents: 501}, method: *gift_card}
    expect: deny
    reason: does not have enough

  # ---- Its payment
  - action: modify_pending_order_payment
    requester: support1
    args: &pay {order_id: "#W0000001", payment_method_id: gift_card_1}
    facts:
      order: *pending
      refunds: &by_paypal [{method: paypal_1, amount: 500}]
      due: *five
      method: *gift_card
    expect: approve
  - action: modify_pending_order_payment
    requester: support1
    args: *pay
    facts: {order: null, refunds: *by_paypal, due: *five, method: *gift_card}
    expect: deny
    reason: no such order
  - action: modify_pending_order_payment
    requester: support1
    args: *pay
    facts: {order: *delivered, refunds: *by_paypal, due: *five, method: *gift_card}
    expect: deny
    reason: no longer pending
  - action: modify_pending_order_payment
    requester: support1
    args: *pay
    facts: {order: *pending, refunds: *by_paypal, due: *five, method: null}
    expect: deny
    reason: no such payment method
  - action: modify_pending_order_payment
    requester: support1
    args: *pay
    facts: {order: *pending, refunds: [{method: gift_card_1, amount: 500}], due: *five, method: *gift_card}
    expect: deny
    reason: with that method already
  - action: modify_pending_order_payment
    requester: support1
    args: *pay
    facts: {order: *pending, refunds: *by_paypal, due: *ten, method: *gift_card}
    expect: deny
    reason: does not have enough

  # ---- A cancellation
  - action: cancel_pending_order
    requester: support1
    args: &cancel {order_id: "#W0000001", reason: ordered by mistake}
    facts: &cancellable {order: *pending, gives_up: *white_mug, refunds: *by_paypal, refund: *five}
    expect: approve
    title: "Cancel order #W0000001 and refund $5.00"
  - action: cancel_pending_order
    requester: support1
    args: {order_id: "#W0000001", reason: found it cheaper}
    facts: *cancellable
    expect: invalid
  - action: cancel_pending_order
    requester: support1
    args: *cancel
    facts: {order: null, gives_up: *white_mug, refunds: *by_paypal, refund: *five}
    expect: deny
    reason: no such order
  - action: cancel_pending_order
    requester: support1
    args: *cancel
    facts: {order: *modified, gives_up: *white_mug, refunds: *by_paypal, refund: *five}
    expect: deny
    reason: changed already

  # ---- Addresses
  - name: the address can change after the items have
    action: modify_pending_order_address
    requester: support1
    args: &ship {order_id: "#W0000001", address1: 9 Elm St, address2: "", city: Boston, state: MA, country: USA, zip: "02108"}
    facts:
      order: *modified
      old: &old {address: "1 Main St, Austin, TX, 78701, USA"}
    expect: approve
  - action: modify_pending_order_address
    requester: support1
    args: *ship
    facts: {order: null, old: *old}
    expect: deny
    reason: no such order
  - action: modify_pending_order_address
    requester: support1
    args: *ship
    facts: {order: *delivered, old: *old}
    expect: deny
    reason: no longer pending

  - action: modify_user_address
    requester: support1
    args: &move {user_id: ann_lee_1, address1: 9 Elm St, address2: "", city: Boston, state: MA, country: USA, zip: "02108"}
    facts: {old: *old}
    expect: approve
  - action: modify_user_address
    requester: support1
    args: *move
    facts: {old: null}
    expect: deny
    reason: no such customer
