# The reference configuration. Every key here is public contract: this file must load and work as it stands.
# ${NAME} and ${NAME:-default} read the environment. Relative paths start at this file's folder.
version: 1

listen: ${LISTEN:-127.0.0.1:8080}

store:
  path: data/countersign.db          # bbolt; or `postgres: URL` for several replicas

slack:
  api_url: ${SLACK_API_URL:-https://slack.com/api/}
  bot_token: ${SLACK_BOT_TOKEN}
  signing_secret: ${SLACK_SIGNING_SECRET}   # HTTP, all at POST /slack/events; or `app_token` for Socket Mode

agent:
  kind: commands                     # or openai, anthropic (model, base_url, api_key, instructions), acp (command)
  name: Helpdesk agent

# Slack says which account spoke. This directory says which person that is.
people:
  support1: {slack: U0SUPPORT1, email: support1@example.com}
  support2: {slack: U0SUPPORT2}
  lead1: {slack: [U0LEAD1, U0LEAD1ALT]}     # two accounts, one person
  lead2: {slack: U0LEAD2}
  finance1: {slack: U0FINANCE1}
  finance2: {slack: U0FINANCE2}

roles:
  support: [support1, support2, lead1, lead2]
  leads: [lead1, lead2]
  finance: [finance1, finance2]

admins: [leads]                      # may pause actions and resolve unknown outcomes; no right to approve

sessions:
  start: [support]                   # who may open a session, or be invited into one
  join: [leads]                      # who may direct anyone's session without an invitation
  idle_end: 24h

databases:
  helpdesk:
    sqlite: /srv/countersign/helpdesk.db              # or `postgres: URL`

actions:
  get_ticket:
    description: Read one ticket.
    args:                            # JSON Schema, one entry per argument; required unless `optional: true`
      ticket_id: {type: string, pattern: '^TKT-[0-9]+$'}
    rules:
      - allow: true
    run:
      sql:
        db: helpdesk
        query: SELECT id, subject, description, priority, order_id FROM tickets WHERE id = :ticket_id

  set_priority:
    description: Change a ticket's priority.
    args:
      ticket_id: {type: string, pattern: '^TKT-[0-9]+$'}
      priority: {enum: [low, medium, high, urgent]}
      note: {type: string, maxLength: 8000, optional: true}
    facts:                           # read from the system of record; one row, or null
      ticket:
        sql:
          db: helpdesk
          query: SELECT subject, priority FROM tickets WHERE id = :ticket_id
    rules:                           # CEL; the first match wins; no match denies
      - when: facts.ticket == null
        deny: There is no such ticket.
      - when: facts.ticket.priority == args.priority
        deny: The ticket already has that priority.
      - when: facts.ticket.priority == "urgent"
        deny: An urgent ticket cannot be downgraded here. Ask a supervisor.
      - approve: {by: [leads], expires: 72h}   # the default is 7 days
    card:
      title: Change the priority of {{.args.ticket_id}}
      fields:
        Now: "{{.facts.ticket.priority}}"
        After: "{{.args.priority}}"
    run:
      sql:
        db: helpdesk
        exec:
          - UPDATE tickets SET priority = :priority, note = coalesce(:note, note) WHERE id = :ticket_id

  refund:
    description: Refund part or all of the order that a ticket is about.
    args:
      ticket_id: {type: string, pattern: '^TKT-[0-9]+$'}
      amount_cents: {type: integer, minimum: 1}
    facts:
      order:
        sql:
          db: helpdesk
          query: >-
            SELECT o.id, o.customer, o.total_cents, o.refunded_cents,
              (SELECT count(*) FROM refunds r WHERE r.ticket_id = t.id) AS ticket_refunds
            FROM orders o JOIN tickets t ON t.order_id = o.id WHERE t.id = :ticket_id
    once_per: args.ticket_id         # at most one pending or applied refund for a ticket
    rules:
      - when: facts.order == null
        deny: That ticket has no order.
      - when: facts.order.ticket_refunds > 0
        deny: That ticket has been refunded already.
      - when: args.amount_cents > facts.order.total_cents - facts.order.refunded_cents
        deny: The refund is more than what is left of the order.
      - when: facts.order.refunded_cents + args.amount_cents <= 20000
        allow: true
      - when: facts.order.refunded_cents + args.amount_cents <= 100000
        approve: {by: [finance]}
      - approve: {by: [finance], quorum: 2}
    card:
      title: Refund {{money .args.amount_cents "USD"}} on order {{.facts.order.id}}
      fields:
        Customer: "{{.facts.order.customer}}"
        Order total: '{{money .facts.order.total_cents "USD"}}'
        Already refunded: '{{money .facts.order.refunded_cents "USD"}}'
    run:
      sql:
        db: helpdesk
        exec:
          - INSERT INTO refunds (ticket_id, amount_cents) VALUES (:ticket_id, :amount_cents)
          - >-
            UPDATE orders SET refunded_cents = refunded_cents + :amount_cents
            WHERE id = (SELECT order_id FROM tickets WHERE id = :ticket_id)
