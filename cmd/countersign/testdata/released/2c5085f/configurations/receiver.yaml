# Credits an account through the receiver in this folder. Set WALLET_URL to its address.
version: 1
listen: ${LISTEN:-127.0.0.1:8080}

slack:
  api_url: ${SLACK_API_URL:-https://slack.com/api/}
  bot_token: ${SLACK_BOT_TOKEN}
  signing_secret: ${SLACK_SIGNING_SECRET}

people:
  support1: {slack: U0SUPPORT1}
  finance1: {slack: U0FINANCE1}

roles:
  support: [support1]
  finance: [finance1]

sessions:
  start: [support]

services:
  wallet:
    base_url: ${WALLET_URL}
    audience: wallet

actions:
  credit:
    description: Add credit to a customer's account.
    args:
      account: {type: integer, minimum: 1}
      amount_cents: {type: integer, minimum: 1}
    facts:
      account:
        http: {service: wallet, url: "/accounts/{account}"}
    rules:
      - when: facts.account == null
        deny: There is no such account.
      - approve: {by: [finance]}
    card:
      title: Credit {{money .args.amount_cents "USD"}} to account {{.args.account}}
      fields:
        Balance: '{{money .facts.account.balance_cents "USD"}}'
      result: 'The balance is now {{money .result.balance_cents "USD"}}.'
    run:
      http:
        service: wallet
        url: /credits
        idempotent: 30d              # the receiver never forgets an ID
