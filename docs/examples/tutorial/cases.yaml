cases:
  - name: a small refund needs nobody
    action: refund
    requester: support1
    args: {order_id: ORD-2, cents: 5000}
    facts: {order: {total_cents: 24000, refunded_cents: 0}}
    expect: allow
  - name: small refunds add up
    action: refund
    requester: support1
    args: {order_id: ORD-2, cents: 1}
    facts: {order: {total_cents: 24000, refunded_cents: 5000}}
    expect: approve
    needs: 1 person from finance
