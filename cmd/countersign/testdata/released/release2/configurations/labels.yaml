# Each fixture holds a copy of this file as it was when the fixture was made.
version: 1
listen: ${LISTEN}

store:
  path: data/countersign.db

slack:
  api_url: ${SLACK_API_URL}
  bot_token: ${SLACK_BOT_TOKEN}
  signing_secret: ${SLACK_SIGNING_SECRET}
  catch_up: 0                        # it goes by today's date

agent: {kind: openai, model: scripted, base_url: "${MODEL_URL}", api_key: dummy-model-key}

people:
  support1: {slack: U0SUPPORT1}
  lead1: {slack: U0LEAD1}
  finance1: {slack: U0FINANCE1}
  finance2: {slack: U0FINANCE2}

roles:
  support: [support1]
  leads: [lead1]
  finance: [finance1, finance2]

admins: [leads]
sessions: {start: [support], join: [leads]}

databases:
  helpdesk: {sqlite: /helpdesk.db}   # absolute, as it is part of each policy version

actions:
  refund:
    description: Refund part of an order.
    args:
      order: {type: string, pattern: '^ORD-[0-9]+$'}
      amount_cents: {type: integer, minimum: 1}
    facts:
      order:
        sql: {db: helpdesk, query: "SELECT customer, refunded_cents FROM orders WHERE id = :order"}
    once_per: args.order
    rules:
      - when: facts.order == null
        deny: There is no such order.
      - approve: {by: [finance], quorum: 2}
    card:
      title: Refund {{money .args.amount_cents "USD"}} on {{.args.order}}
      fields: {Customer: "{{.facts.order.customer}}"}
    run:
      sql: {db: helpdesk, exec: "UPDATE orders SET refunded_cents = refunded_cents + :amount_cents WHERE id = :order"}

  set_priority:
    description: Change a ticket's priority.
    args:
      ticket: {type: string, pattern: '^TKT-[0-9]+$'}
      priority: {enum: [low, medium, high]}
    rules:
      - approve:
          by: [leads]
          send_to: [direct_messages]
          remind: [20m]
          expires: 72h
          grant: {resource: args.ticket, for: 1h, times: 3}
    run:
      sql: {db: helpdesk, exec: "UPDATE tickets SET priority = :priority WHERE id = :ticket"}

  credit:
    description: Give a goodwill credit.
    args:
      amount_cents: {type: integer, minimum: 1}
    budgets:
      daily: {window: 24h, sum: args.amount_cents, per: requester}
    rules:
      - when: budgets.daily <= 5000
        allow: true
      - when: budgets.daily > 6500
        deny: Over budget.
      - approve: {by: [finance]}
    run:
      sql: {db: helpdesk, exec: "INSERT INTO refunds (ticket_id, amount_cents) VALUES ('TKT-1', :amount_cents)"}

  add_note:
    description: Put a note on a ticket.
    args:
      note: {type: string, maxLength: 200}
    rules:
      - approve: {by: [leads]}
    run:
      sql: {db: helpdesk, exec: "UPDATE tickets SET note = :note WHERE id = 'TKT-3'"}

  # The fixtures with plans have this at the end of countersign.yaml.
  rename:
    description: Change the second ticket's subject.
    args:
      subject: {type: string}
    facts:
      ticket:
        sql: {db: helpdesk, query: "SELECT subject FROM tickets WHERE id = 'TKT-2'"}
    rules:
      - when: origin.subject == "typed"
        allow: true
      - approve: {by: [leads]}
    undo: {action: rename, args: {subject: facts.ticket.subject}, within: 1h}
    run:
      sql: {db: helpdesk, exec: "UPDATE tickets SET subject = :subject WHERE id = 'TKT-2'"}

  get_order:
    description: Read an order.
    label: orders
    rules:
      - allow: true
    run:
      sql: {db: helpdesk, query: "SELECT customer FROM orders WHERE id = 'ORD-1'"}

labels:
  orders: {readers: [support]}

triggers:
  morning:
    schedule: {cron: "15 9 * * *", zone: UTC}
    channel: C0HELPDESK
    prompt: Say good morning.
    actions: [add_note]
