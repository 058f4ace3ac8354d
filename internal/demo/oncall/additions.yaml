people:
  # The demo's on-call team.
  engineer1: {slack: U0ENGINEER1}
  engineer2: {slack: U0ENGINEER2}
  security1: {slack: U0SECURITY1}
  manager1: {slack: U0MANAGER1}
  monitoring: {bot: B0MONITORING}    # a service: it can ask, and never decides

roles:
  engineers: [engineer1, engineer2]
  security: [security1]
  managers: [manager1]

sessions:
  requesters: askers                 # engineers share incident threads: only who asked cannot approve

databases:
  operations:
    sqlite: operations.db

actions:
  restart:
    description: Restart a service.
    args:
      service: {enum: [checkout, search]}
    rules:
      - approve:
          by: [engineers]
          send_to: [direct_messages, C0APPROVALS]
          remind: [5m]
          escalate: {after: 15m, to: [managers]}
          expires: 1h
          grant: {resource: args.service, for: 30m, times: 3}
    card:
      title: Restart {{.args.service}}
    run:
      sql: {db: operations, exec: "INSERT INTO restarts (service, at) VALUES (:service, time('now'))"}

  deploy:
    description: Deploy a version of a service.
    args:
      service: {enum: [checkout, search]}
      version: {type: string, pattern: '^v[0-9.]+$'}
    facts:
      service:
        sql: {db: operations, query: "SELECT owner, version FROM services WHERE name = :service"}
    rules:
      - when: facts.service.version == args.version
        deny: That version is running already.
      - approve:
          all:
            - people: facts.service.owner
            - by: [security]
          reason: required
    card:
      title: Deploy {{.args.service}} {{.args.version}}
    run:
      sql: {db: operations, exec: "UPDATE services SET version = :version WHERE name = :service"}

  credit:
    description: Give a customer a goodwill credit.
    args:
      customer: {enum: [bakery, garage, hotel]}
      amount_cents: {type: integer, minimum: 1}
    budgets:
      daily: {window: 24h, sum: args.amount_cents, per: requester}
    rules:
      - when: budgets.daily <= 5000
        allow: true
      - approve: {by: [finance]}
    card:
      title: Credit {{money .args.amount_cents "USD"}} to the {{.args.customer}}
    run:
      sql: {db: operations, exec: "INSERT INTO credits (customer, amount_cents) VALUES (:customer, :amount_cents)"}

triggers:
  service_down:
    from: monitoring
    channel: C0ALERTS
    match: FIRING
    prompt: restart service=checkout   # a model would be told to find the cause; this agent takes commands
    actions: [restart]
    per_hour: 3
