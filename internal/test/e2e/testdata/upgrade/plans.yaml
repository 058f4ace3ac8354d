
  # The fixtures with plans have this at the end of countersign.yaml.
  rename:
    description: Change the second ticket's subject.
    args:
      subject: {type: string}
    facts:
      ticket:
        sql: {db: helpdesk, query: "SELECT subject FROM tickets WHERE id = 'TKT-2'"}
    rules:
      - when: origin.subject == "typed"
        allow: true
      - approve: {by: [leads]}
    undo: {action: rename, args: {subject: facts.ticket.subject}, within: 1h}
    run:
      sql: {db: helpdesk, exec: "UPDATE tickets SET subject = :subject WHERE id = 'TKT-2'"}

  get_order:
    description: Read an order.
    label: orders
    rules:
      - allow: true
    run:
      sql: {db: helpdesk, query: "SELECT customer FROM orders WHERE id = 'ORD-1'"}

labels:
  orders: {readers: [support]}

triggers:
  morning:
    schedule: {cron: "15 9 * * *", zone: UTC}
    channel: C0HELPDESK
    prompt: Say good morning.
    actions: [add_note]
