# Refunds through Stripe. Set STRIPE_API_URL to https://api.stripe.com, and STRIPE_API_KEY
# to a restricted key that can read charges and write refunds.
version: 1
listen: ${LISTEN:-127.0.0.1:8080}

slack:
  api_url: ${SLACK_API_URL:-https://slack.com/api/}
  bot_token: ${SLACK_BOT_TOKEN}
  signing_secret: ${SLACK_SIGNING_SECRET}

people:
  support1: {slack: U0SUPPORT1}
  lead1: {slack: U0LEAD1}
  finance1: {slack: U0FINANCE1}

roles:
  support: [support1]
  leads: [lead1]
  finance: [finance1]

admins: [leads]                      # may record what became of a call with no clear answer

sessions:
  start: [support]

retention: {transcripts: 90d, requests: 365d}   # the audit log is always kept

services:
  stripe:
    base_url: ${STRIPE_API_URL}/v1
    token: ${STRIPE_API_KEY}

actions:
  refund:
    description: Refund part or all of a charge in US dollars.
    args:
      charge: {type: string, pattern: '^ch_[A-Za-z0-9]+$'}
      amount_cents: {type: integer, minimum: 1}
      reason: {enum: [duplicate, fraudulent, requested_by_customer], default: requested_by_customer}
      ticket: {type: string, pattern: '^TKT-[0-9]+$', optional: true}
    facts:
      charge:
        http: {service: stripe, url: "/charges/{charge}"}
        # The customer's name, address and card stay out of the card and the audit log.
        select: >-
          {"captured": value.amount_captured, "refunded": value.amount_refunded,
           "currency": value.currency, "disputed": value.disputed}
    once_per: args.charge            # held while an outcome is unknown, too
    rules:
      - when: facts.charge == null
        deny: There is no such charge.
      - when: facts.charge.currency != "usd"
        deny: That charge is not in US dollars.
      - when: facts.charge.disputed
        deny: That charge is disputed.
      - when: args.amount_cents > facts.charge.captured - facts.charge.refunded
        deny: The refund is more than what is left of the charge.
      - when: facts.charge.refunded + args.amount_cents <= 2000
        allow: true
      - approve: {by: [finance]}
    card:
      title: Refund {{money .args.amount_cents "USD"}} of charge {{.args.charge}}
      fields:
        Captured: '{{money .facts.charge.captured "USD"}}'
        Already refunded: '{{money .facts.charge.refunded "USD"}}'
      result: "Refund {{.result.id}} has the status {{.result.status}}."
    run:
      http:
        service: stripe
        url: /refunds
        idempotent: 24h              # Stripe keeps a key for at least that long
        form:
          charge: "{charge}"
          amount: "{amount_cents}"
          reason: "{reason}"
          metadata: {ticket: "{ticket}"}
      select: '{"id": value.id, "status": value.status}'
