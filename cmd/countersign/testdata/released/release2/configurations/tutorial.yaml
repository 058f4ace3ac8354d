version: 1
slack:
  bot_token: ${SLACK_BOT_TOKEN}
  app_token: ${SLACK_APP_TOKEN}
people:
  support1: {slack: U0SUPPORT1}
  finance1: {slack: U0FINANCE1}
roles:
  support: [support1]
  finance: [finance1]
sessions:
  start: [support]
databases:
  helpdesk: {sqlite: /srv/countersign/sample/helpdesk.db}
actions:
  refund:
    description: Refund part or all of an order.
    args:
      order_id: {type: string, pattern: '^ORD-[0-9]+$'}
      cents: {type: integer, minimum: 1}
    run:
      sql:
        db: helpdesk
        exec: UPDATE orders SET refunded_cents = refunded_cents + :cents WHERE id = :order_id
    facts:
      order:
        sql:
          db: helpdesk
          query: SELECT total_cents, refunded_cents FROM orders WHERE id = :order_id
    rules:
      - when: facts.order == null
        deny: There is no such order.
      - when: facts.order.refunded_cents + args.cents > facts.order.total_cents
        deny: That is more than is left of the order.
      - when: facts.order.refunded_cents + args.cents <= 5000
        allow: true
      - approve: {by: [finance]}
    card:
      title: Refund {{money .args.cents "USD"}} on order {{.args.order_id}}
      fields:
        Order total: '{{money .facts.order.total_cents "USD"}}'
        Already refunded: '{{money .facts.order.refunded_cents "USD"}}'
