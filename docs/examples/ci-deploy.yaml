# A CI job asks before it deploys. The action has no back end: the job redeems the approval
# for a signed token, and does the work itself. See ../connecting/api.md and ask.sh.
#
#   countersign tokens create ci --owner dev1 --channel C0123456789 --actions deploy
version: 1

listen: ${LISTEN:-127.0.0.1:8080}

api:
  http: true

slack:
  api_url: ${SLACK_API_URL:-https://slack.com/api/}
  bot_token: ${SLACK_BOT_TOKEN}
  signing_secret: ${SLACK_SIGNING_SECRET}

people:
  dev1: {slack: U0SUPPORT1}
  lead1: {slack: U0LEAD1}

roles:
  developers: [dev1]
  leads: [lead1]

sessions:
  start: [developers]                # a token's owner needs this at each proposal

actions:
  deploy:
    description: Deploy a commit to production.
    args:
      commit: {type: string, pattern: '^[0-9a-f]{40}$'}
    rules:
      - approve: {by: [leads], expires: 4h}
    card:
      title: Deploy {{.args.commit}} to production
    run:
      caller:
        audience: https://deploy.example.com   # whoever holds the deploy keys checks this
        within: 15m
