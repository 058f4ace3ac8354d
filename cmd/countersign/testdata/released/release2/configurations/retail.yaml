# A shop's support desk: cancel or change a pending order, return or exchange a delivered one.
# Rules refuse what the shop forbids, so a lead has only to judge what the customer wants.
#
# The shop, its policy, and the names and arguments of the actions are those of the retail domain
# of Sierra Research's tau2-bench (github.com/sierra-research/tau2-bench, MIT licence). The tables
# are in retail.sql. No table can show who the customer is or that they agreed: those are for people.
#
# Propose all of a customer's changes as one item of a plan. They then share one card and one
# transaction.
version: 1
listen: ${LISTEN:-127.0.0.1:8080}

slack:
  api_url: ${SLACK_API_URL:-https://slack.com/api/}
  bot_token: ${SLACK_BOT_TOKEN}
  signing_secret: ${SLACK_SIGNING_SECRET}

people:
  support1: {slack: U0SUPPORT1}
  lead1: {slack: U0LEAD1}
  lead2: {slack: U0LEAD2}

roles:
  support: [support1]
  leads: [lead1, lead2]

sessions:
  start: [support, leads]

databases:
  retail: {sqlite: /srv/countersign/retail.db}

# What several actions share is written once, at `&name`, and used again as `*name`.
actions:

  # ---- Delivered orders. These only record a request; no money moves yet.

  return_delivered_order_items:
    description: Ask to return items of a delivered order, for a refund.
    args:
      order_id: &order_id {type: string, pattern: '^#W[0-9]{7}$', examples: ["#W0000000"]}
      item_ids: &item_ids
        description: Item numbers, not product numbers. Name an item twice for two of it.
        type: array
        items: {type: string, pattern: '^[0-9]{10}$'}
        minItems: 1
        maxItems: 50
      payment_method_id: &payment_method_id {type: string, pattern: '^[a-z_]+_[0-9]+$'}
    facts:
      order: &order
        sql:
          db: retail
          query: |
            SELECT status, first_name || ' ' || last_name AS customer
            FROM orders JOIN users ON users.id = user_id WHERE orders.id = :order_id
      # An order can hold an item twice, so the second mention of an item takes its second line.
      gives_up: &gives_up
        sql:
          db: retail
          rows: true
          query: |
            WITH asked AS (
              SELECT key, value AS item_id, row_number() OVER (PARTITION BY value ORDER BY key) AS nth
              FROM json_each(:item_ids)
            ), held AS (
              SELECT *, row_number() OVER (PARTITION BY item_id ORDER BY line) AS nth
              FROM order_items WHERE order_id = :order_id
            )
            SELECT line, name AS product, options, held.price_cents AS price
            FROM asked JOIN held USING (item_id, nth) JOIN variants USING (item_id)
              JOIN products ON products.id = product_id
            ORDER BY key
      refund:
        sql: {db: retail, query: "SELECT sum(value ->> 'price') AS cents FROM json_each(:facts.gives_up)"}
      method:
        sql:
          db: retail
          query: |
            SELECT source = 'gift_card' OR 0 < (
              SELECT total(cents) FROM payments WHERE order_id = orders.id AND payment_method_id = m.id
            ) AS takes_refund
            FROM payment_methods m JOIN orders USING (user_id)
            WHERE m.id = :payment_method_id AND orders.id = :order_id
    once_per: args.order_id
    rules:
      - &no_order
        when: facts.order == null
        deny: There is no such order.
      - &not_delivered
        when: facts.order.status != "delivered"
        deny: Only a delivered order can have a return or an exchange, and only once.
      - &not_in_order
        when: size(facts.gives_up) != size(args.item_ids)
        deny: The order does not hold one of those items, or not that many of it.
      - &not_their_method
        when: facts.method == null
        deny: The customer has no such payment method.
      - when: facts.method.takes_refund == 0
        deny: A refund goes to the method that paid for the order, or to one of the customer's gift cards.
      - &ask_a_lead
        approve: {by: [leads]}
    card:
      title: Return {{money .facts.refund.cents "USD"}} of order {{.args.order_id}}
      fields:
        Customer: &customer "{{.facts.order.customer}} · order is {{.facts.order.status}}"
        Refund to: "{{.args.payment_method_id}}"
      tables:
        gives_up: &item_columns [product, {price: USD}, options]
    run:
      sql:
        db: retail
        exec:
          - |
            UPDATE order_items SET settle_with = :payment_method_id
            WHERE order_id = :order_id AND line IN (SELECT value ->> 'line' FROM json_each(:facts.gives_up))
          - UPDATE orders SET status = 'return requested' WHERE id = :order_id

  exchange_delivered_order_items:
    description: >-
      Ask to exchange items of a delivered order for the same products with other options.
      It works once for an order, so collect all the items first.
    args: &swap_args
      order_id: *order_id
      item_ids: *item_ids
      new_item_ids:
        description: What replaces each of item_ids, in the same order.
        type: array
        items: {type: string, pattern: '^[0-9]{10}$'}
        minItems: 1
        maxItems: 50
      payment_method_id: *payment_method_id
    facts: &swap_facts
      order: *order
      gives_up: *gives_up
      gets:
        sql:
          db: retail
          rows: true
          query: |
            SELECT name AS product, options, price_cents AS price
            FROM json_each(:new_item_ids) JOIN variants ON item_id = value
              JOIN products ON products.id = product_id
            WHERE available ORDER BY key
      wrong_swap:
        sql:
          db: retail
          query: |
            SELECT old.item_id = new.item_id AS same_item
            FROM json_each(:item_ids) JOIN variants old ON old.item_id = value
              JOIN variants new ON new.item_id = :new_item_ids ->> key
            WHERE old.item_id = new.item_id OR old.product_id <> new.product_id LIMIT 1
      due:   # from the customer; negative if they get money back
        sql:
          db: retail
          query: |
            SELECT (SELECT sum(value ->> 'price') FROM json_each(:facts.gets))
                 - (SELECT sum(value ->> 'price') FROM json_each(:facts.gives_up)) AS cents
      # Another order may move a gift card's balance meanwhile. The rules check it again at the write.
      method: &method
        bind: false
        sql:
          db: retail
          query: |
            SELECT source, balance_cents FROM payment_methods m JOIN orders USING (user_id)
            WHERE m.id = :payment_method_id AND orders.id = :order_id
    once_per: args.order_id
    rules:
      - *no_order
      - *not_delivered
      - *not_in_order
      - &uneven_swap
        when: size(args.new_item_ids) != size(args.item_ids)
        deny: Give one new item for each old one.
      - &out_of_stock
        when: size(facts.gets) != size(args.new_item_ids)
        deny: One of the new items does not exist or is out of stock.
      - &wrong_swap
        when: facts.wrong_swap != null
        deny: Each new item must be the same product as the one that it replaces, with other options.
      - *not_their_method
      - &gift_card_too_low
        when: facts.method.source == "gift_card" && facts.method.balance_cents < facts.due.cents
        deny: That gift card does not have enough on it.
      - *ask_a_lead
    card:
      title: Exchange items of order {{.args.order_id}}
      fields: &swap_fields
        Customer: *customer
        Price difference: '{{money .facts.due.cents "USD"}}'
        Settled with: &paying_with >-
          {{.args.payment_method_id}}{{if .facts.method.balance_cents}},
          which holds {{money .facts.method.balance_cents "USD"}}{{end}}
      tables: &swap_tables
        gives_up: *item_columns
        gets: *item_columns
    run:
      sql:
        db: retail
        exec:
          - |
            UPDATE order_items SET exchange_for = :new_item_ids ->> key, settle_with = :payment_method_id
            FROM json_each(:facts.gives_up) WHERE order_id = :order_id AND line = value ->> 'line'
          - UPDATE orders SET status = 'exchange requested' WHERE id = :order_id

  # ---- Pending orders. Money moves at once.

  modify_pending_order_items:
    description: >-
      Replace items of a pending order with the same products in other options, and settle the
      difference. After this the order cannot be cancelled, and only its address can change.
    args: *swap_args
    facts: *swap_facts
    once_per: args.order_id
    rules:
      - *no_order
      - &not_pending
        when: facts.order.status != "pending"
        deny: The order is no longer pending, or its items have been changed already.
      - *not_in_order
      - *uneven_swap
      - *out_of_stock
      - *wrong_swap
      - *not_their_method
      - *gift_card_too_low
      - *ask_a_lead
    card:
      title: Change items of order {{.args.order_id}}
      fields: *swap_fields
      tables: *swap_tables
    run:
      sql:
        db: retail
        exec:
          - |
            UPDATE order_items SET item_id = :new_item_ids ->> key, price_cents = :facts.gets -> key ->> 'price'
            FROM json_each(:facts.gives_up) WHERE order_id = :order_id AND line = value ->> 'line'
          - &charge INSERT INTO payments VALUES (:order_id, :payment_method_id, :facts.due.cents)
          - &debit_gift_card |
            UPDATE payment_methods SET balance_cents = balance_cents - :facts.due.cents
            WHERE id = :payment_method_id AND source = 'gift_card'
          - UPDATE orders SET status = 'pending (item modified)' WHERE id = :order_id

  modify_pending_order_payment:
    description: Pay for a pending order with another of the customer's methods, and refund the first.
    args:
      order_id: *order_id
      payment_method_id: *payment_method_id
    facts:
      order: *order
      refunds: &refunds   # what each method has paid and not had back
        sql:
          db: retail
          rows: true
          query: |
            SELECT payment_method_id AS method, sum(cents) AS amount FROM payments
            WHERE order_id = :order_id GROUP BY method HAVING amount > 0
      due: &refunds_total
        sql: {db: retail, query: "SELECT sum(value ->> 'amount') AS cents FROM json_each(:facts.refunds)"}
      method: *method
    once_per: args.order_id
    rules:
      - *no_order
      - *not_pending
      - *not_their_method
      - when: facts.refunds.exists(r, r.method == args.payment_method_id)
        deny: The order is paid with that method already.
      - *gift_card_too_low
      - *ask_a_lead
    card:
      title: Move the payment of {{money .facts.due.cents "USD"}} for order {{.args.order_id}}
      fields:
        Customer: *customer
        Charge to: *paying_with
      tables:
        refunds: [method, {amount: USD}]
    run:
      sql:
        db: retail
        exec:
          - *charge
          - *debit_gift_card
          - &refund INSERT INTO payments SELECT :order_id, value ->> 'method', -(value ->> 'amount') FROM json_each(:facts.refunds)
          - &credit_gift_card |
            UPDATE payment_methods SET balance_cents = balance_cents + (value ->> 'amount')
            FROM json_each(:facts.refunds) WHERE payment_methods.id = value ->> 'method' AND source = 'gift_card'

  cancel_pending_order:
    description: Cancel a whole pending order, and refund it to the method that paid.
    args:
      order_id: *order_id
      reason: {enum: [no longer needed, ordered by mistake]}
    facts:
      order: *order
      gives_up:
        sql:
          db: retail
          rows: true
          query: |
            SELECT name AS product, options, order_items.price_cents AS price
            FROM order_items JOIN variants USING (item_id) JOIN products ON products.id = product_id
            WHERE order_id = :order_id ORDER BY line
      refunds: *refunds
      refund: *refunds_total
    once_per: args.order_id
    rules: [*no_order, *not_pending, *ask_a_lead]
    card:
      title: Cancel order {{.args.order_id}} and refund {{money .facts.refund.cents "USD"}}
      fields:
        Customer: *customer
        Reason: "{{.args.reason}}"
      tables:
        gives_up: *item_columns
        refunds: [method, {amount: USD}]
    run:
      sql:
        db: retail
        exec:
          - *refund
          - *credit_gift_card
          - UPDATE orders SET status = 'cancelled', cancel_reason = :reason WHERE id = :order_id

  # ---- Addresses

  modify_pending_order_address:
    description: Ship a pending order to another address.
    args:
      order_id: *order_id
      address1: &address_line {type: string, minLength: 1, maxLength: 100}
      address2: &second_line {type: string, maxLength: 100, description: Empty if there is none.}
      city: *address_line
      state: &code {type: string, pattern: '^[A-Z]{2,3}$', description: "A code, such as NY or USA."}
      country: *code
      zip: &zip {type: string, pattern: '^[0-9A-Z-]{3,10}$'}
    facts:
      order: *order
      old:
        sql:
          db: retail
          query: |
            SELECT concat_ws(', ', address1, nullif(address2, ''), city, state, zip, country) AS address
            FROM orders WHERE id = :order_id
    rules:
      - *no_order
      # The benchmark's tools take a new address after the items have changed, though its policy
      # says that such an order is final. For the stricter reading, use *not_pending here.
      - when: '!(facts.order.status in ["pending", "pending (item modified)"])'
        deny: The order is no longer pending.
      - *ask_a_lead
    card:
      title: Ship order {{.args.order_id}} to a new address
      fields:
        Customer: *customer
        Old address: "{{.facts.old.address}}"
    run:
      sql:
        db: retail
        exec: |
          UPDATE orders SET address1 = :address1, address2 = :address2, city = :city,
            state = :state, country = :country, zip = :zip
          WHERE id = :order_id

  modify_user_address:
    description: Change a customer's default address. Their orders keep the addresses that they have.
    args:
      user_id: {type: string, pattern: '^[a-z_]+_[0-9]+$'}
      address1: *address_line
      address2: *second_line
      city: *address_line
      state: *code
      country: *code
      zip: *zip
    facts:
      old:
        sql:
          db: retail
          query: |
            SELECT concat_ws(', ', address1, nullif(address2, ''), city, state, zip, country) AS address
            FROM users WHERE id = :user_id
    rules:
      - when: facts.old == null
        deny: There is no such customer.
      - *ask_a_lead
    card:
      title: Give {{.args.user_id}} a new default address
      fields:
        Old address: "{{.facts.old.address}}"
    run:
      sql:
        db: retail
        exec: |
          UPDATE users SET address1 = :address1, address2 = :address2, city = :city,
            state = :state, country = :country, zip = :zip
          WHERE id = :user_id
