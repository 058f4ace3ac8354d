# Countersign's configuration. `countersign check` finds mistakes in it, and
# docs/reference/configuration.md explains every key.
# ${NAME} reads the environment. Relative paths start at this file's folder.
version: 1

listen: 127.0.0.1:8080               # health checks and metrics

store:
  path: data/countersign.db          # or `postgres: URL` for several replicas

# Socket Mode needs no public address. Create the app from what `countersign manifest` prints.
slack:
  bot_token: ${SLACK_BOT_TOKEN}      # xoxb-..., under OAuth & Permissions; or {file: PATH}
  app_token: ${SLACK_APP_TOKEN}      # xapp-..., under Basic Information, with connections:write

agent:
  kind: commands                     # needs no model; or openai, with model, base_url and api_key
  name: Assistant

# Put two real people here: nobody can approve their own request.
# For an ID, open the person's Slack profile and choose Copy member ID.
people:
  you: {slack: U0REPLACEME1}
  colleague: {slack: U0REPLACEME2}   # or {email: colleague@example.com}

roles:
  team: [you, colleague]

admins: [team]                       # may resolve unknown outcomes; gives no right to approve

sessions:
  start: [team]                      # who may talk to the bot

databases:
  notes:
    sqlite: notes.db

# Mention the bot with:  add_note text="Hello"
actions:
  add_note:
    description: Add a note to the team's list.
    args:
      text: {type: string, minLength: 1, maxLength: 500}
    rules:                           # the first match wins; no match denies
      - approve: {by: [team], expires: 1d}
    card:
      title: Add a note
    run:
      sql:
        db: notes
        exec: INSERT INTO notes (text) VALUES (:text)
