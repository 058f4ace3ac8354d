# Restarts and deploys for an on-call team. It uses most of what a rule can say.
version: 1

slack:
  bot_token: ${SLACK_BOT_TOKEN}
  app_token: ${SLACK_APP_TOKEN}

agent:
  kind: openai
  model: ${MODEL:-llama3.1}
  base_url: http://127.0.0.1:11434/v1

people:
  engineer1: {slack: U0ENGINEER1, email: engineer1@example.com}
  engineer2: {slack: U0ENGINEER2, email: engineer2@example.com}
  security1: {slack: U0SECURITY1}
  manager1: {slack: U0MANAGER1}
  monitoring: {bot: B0MONITORING}    # a service: it can ask, and never decides

roles:
  engineers: [engineer1, engineer2]
  security: [security1]
  managers: [manager1]

admins: [managers]

sessions:
  start: [engineers]
  join: [engineers]
  requesters: askers                 # everyone shares incident threads

triggers:
  service_down:
    from: monitoring
    channel: C0ALERTS
    match: FIRING
    prompt: Find out which service this alert is about, and propose a restart if that would help.
    actions: [restart]
    per_hour: 6

databases:
  platform: {sqlite: /srv/countersign/platform.db}

actions:
  restart:
    description: Restart a service.
    args:
      service: {type: string, pattern: '^[a-z-]+$'}
    budgets:
      hourly: {window: 1h, per: args.service}
    rules:
      - when: budgets.hourly > 10
        deny: That service has been restarted ten times within an hour. Find the cause.
      - approve:
          by: [engineers]
          send_to: [direct_messages]
          remind: [5m]
          escalate: {after: 15m, to: [managers]}
          expires: 1h
          grant: {resource: args.service, for: 30m, times: 3}
    card:
      title: Restart {{.args.service}}
    run:
      sql: {db: platform, exec: "INSERT INTO restarts (service) VALUES (:service)"}

  deploy:
    description: Deploy a version of a service.
    args:
      service: {type: string, pattern: '^[a-z-]+$'}
      version: {type: string, pattern: '^v[0-9.]+$'}
    facts:
      service:
        sql: {db: platform, query: "SELECT owner, version FROM services WHERE name = :service"}
    rules:
      - when: facts.service == null
        deny: There is no such service.
      - when: now.getDayOfWeek("Europe/Berlin") in [0, 6]      # at weekends
        approve:
          all:
            - people: facts.service.owner
            - by: [security]
          reason: required
          send_to: [C0DEPLOYS]
      - approve: {people: facts.service.owner, by: [managers]}
    card:
      title: Deploy {{.args.service}} {{.args.version}}
    run:
      sql: {db: platform, exec: "UPDATE services SET version = :version WHERE name = :service"}
