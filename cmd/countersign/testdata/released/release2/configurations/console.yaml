# Refunds that finance approves after a fresh sign-in. Only the support team is listed:
# everyone else signs in, links their Slack account and gets roles from their groups.
version: 1

slack:
  bot_token: ${SLACK_BOT_TOKEN}
  signing_secret: ${SLACK_SIGNING_SECRET}

console:
  url: https://countersign.example.com
  oidc:
    issuer: https://login.example.com
    client_id: countersign
    client_secret: ${OIDC_CLIENT_SECRET}
    domains: [example.com]

people:
  support1: {slack: U0SUPPORT1, email: support1@example.com}

roles:
  support: [support1, oidc:support]
  finance: [oidc:finance]
  security: [oidc:security]

auditors: [security]

sessions:
  start: [support]

databases:
  shop: {sqlite: /srv/countersign/shop.db}

actions:
  refund:
    description: Refund part of an order.
    args:
      order_id: {type: string, pattern: '^ORD-[0-9]+$'}
      amount_cents: {type: integer, minimum: 1}
    rules:
      - when: args.amount_cents <= 50000
        approve: {by: [finance]}
      - approve: {by: [finance], sign_in: 5m}
    card:
      title: Refund order {{.args.order_id}}
    run:
      sql:
        db: shop
        exec: INSERT INTO refunds (order_id, amount_cents) VALUES (:order_id, :amount_cents)
