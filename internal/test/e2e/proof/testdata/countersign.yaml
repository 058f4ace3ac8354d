# No rule, key or once_per stands in the way of paying twice, so that a double shows.
version: 1
listen: ${LISTEN}

store:
  path: data/countersign.db

slack:
  api_url: ${SLACK_API_URL}
  bot_token: ${SLACK_BOT_TOKEN}
  signing_secret: ${SLACK_SIGNING_SECRET}
  catch_up: 0 # reading history would make good a message that was acknowledged and lost

agent:
  name: Clerk
  kind: commands

people:
  support1: {slack: U0SUPPORT1}
  support2: {slack: U0SUPPORT2}
  lead1: {slack: [U0LEAD1, U0LEAD1ALT]}
  finance1: {slack: U0FINANCE1}
  finance2: {slack: U0FINANCE2}

roles:
  support: [support1, support2, lead1]
  finance: [finance1, finance2, lead1]
  leads: [lead1]

admins: [leads]

sessions: {start: [support], join: [leads], idle_end: 180m, max_pending: 3}

databases:
  books:
    sqlite: helpdesk.db

services:
  bank:
    base_url: ${BANK_URL}
    token: ${BANK_KEY}

actions:
  pay:
    description: Pay from the books, edition 0.
    args: &args
      ref: {type: string, pattern: '^REF-[0-9]+$'}
      payee: {type: integer}
      amount: {type: integer}
    facts:
      payee:
        sql: {db: books, query: "SELECT version FROM payees WHERE id = :payee"}
    rules: &rules
      - when: args.amount > 5000 || facts.payee.version % 3 == 2
        deny: That may not be paid.
      - when: args.amount <= 100
        allow: true
      - when: args.amount <= 1000
        approve: {by: [finance], expires: 100m, grant: {resource: args.payee, for: 1h, times: 2}}
      - approve: {by: [finance], expires: 100m, quorum: 2}
    run:
      sql:
        db: books
        exec:
          - INSERT INTO payments (ref, payee, amount, version) SELECT :ref, id, :amount, version FROM payees WHERE id = :payee

  wire:
    description: Pay through a bank that keeps idempotency keys.
    args: *args
    facts: &remote
      payee:
        http: {service: bank, url: "/payees/{payee}"}
    rules: *rules
    run:
      http: {service: bank, url: /keyed, idempotent: 24h}

  cheque:
    description: Pay through a bank that does not.
    args: *args
    facts: *remote
    rules: *rules
    run:
      http: {service: bank, url: /plain}
