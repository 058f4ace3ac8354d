# The agent writes one SQL statement, and a DBA reads it with the database's own plan.
# Give Countersign a database user with no more rights than such a statement should have.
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
  dbas: [lead1, lead2]

sessions:
  start: [support, dbas]

databases:
  helpdesk:
    sqlite: /srv/countersign/helpdesk.db

actions:
  run_sql:
    description: Run one SQL statement on the helpdesk's database, once a DBA has approved it.
    args:
      sql: {type: string, maxLength: 4000}
    rules:
      - approve: {by: [dbas], expires: 4h}
    card:
      title: Run SQL on the helpdesk, changing at most 2 rows
    run:
      sql:
        db: helpdesk
        statement: sql   # the argument that holds it
        max_rows: 2
