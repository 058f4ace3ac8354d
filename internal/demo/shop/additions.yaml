databases:
  shop:
    sqlite: shop.db

actions:
  refund_parcel:
    description: Refund a parcel that was lost or damaged.
    args:
      parcel: {type: string, pattern: '^P-[0-9]+$'}
      amount_cents: {type: integer, minimum: 1}
    facts:
      parcel:
        sql: {db: shop, query: "SELECT customer, paid_cents FROM parcels WHERE id = :parcel"}
    once_per: args.parcel
    rules:
      - when: facts.parcel == null
        deny: There is no such parcel.
      - when: args.amount_cents > facts.parcel.paid_cents
        deny: The refund is more than the customer paid.
      - approve: {by: [finance]}
    card:
      title: Refund {{money .args.amount_cents "USD"}} for parcel {{.args.parcel}}
      fields:
        Customer: "{{.facts.parcel.customer}}"
        Paid: '{{money .facts.parcel.paid_cents "USD"}}'
    run:
      sql: {db: shop, exec: "INSERT INTO repayments (parcel, amount_cents) VALUES (:parcel, :amount_cents)"}

  mail:
    description: Send a parcel's customer a standard letter.
    args:
      parcel: {type: string, pattern: '^P-[0-9]+$'}
      letter: {enum: [refunded, delayed]}
    rules:
      - approve: {by: [finance, leads]}
    card:
      title: Mail the {{.args.letter}} letter for parcel {{.args.parcel}}
    run:                             # the demo sends no mail, and only adds a row
      sql: {db: shop, exec: "INSERT INTO mails (parcel, letter) VALUES (:parcel, :letter)"}

  reroute:
    description: Send a parcel to another depot.
    args:
      parcel: {type: string, pattern: '^P-[0-9]+$'}
      depot: {enum: [north, south, east]}
    facts:
      parcel:
        sql: {db: shop, query: "SELECT depot FROM parcels WHERE id = :parcel"}
    rules:
      - when: facts.parcel == null
        deny: There is no such parcel.
      - when: facts.parcel.depot == args.depot
        deny: The parcel is going there already.
      - approve: {by: [leads]}
    undo:
      action: reroute
      args: {parcel: args.parcel, depot: facts.parcel.depot}
      within: 24h
    card:
      title: Send parcel {{.args.parcel}} to the {{.args.depot}} depot
      fields:
        Now: "{{.facts.parcel.depot}}"
    run:
      sql: {db: shop, exec: "UPDATE parcels SET depot = :depot WHERE id = :parcel"}

  get_message:
    description: Read the message that came in about a parcel.
    args:
      parcel: {type: string, pattern: '^P-[0-9]+$'}
    rules:
      - allow: true
    run:
      sql: {db: shop, query: "SELECT body FROM messages WHERE parcel = :parcel"}

  send_receipt:
    description: Send a parcel's receipt to an e-mail address.
    args:
      parcel: {type: string, pattern: '^P-[0-9]+$'}
      to: {type: string, pattern: '^[A-Za-z0-9._+-]+@[A-Za-z0-9.-]+$', maxLength: 80}
    rules:
      - when: origin.to == "typed"   # it stands in a requester's own message
        allow: true
      - approve: {by: [leads]}
    card:
      title: Send a receipt for {{.args.parcel}}
    run:
      sql: {db: shop, exec: "INSERT INTO mails (parcel, letter) VALUES (:parcel, 'receipt to ' || :to)"}
