# countersign policy test --config docs/examples/on-call.yaml docs/examples/cases/on-call.yaml
cases:
  - name: one engineer is enough when an alert asks
    action: restart
    args: {service: web}
    requester: monitoring
    expect: approve
    deciders: [engineer1, engineer2]

  - name: the eleventh restart in an hour
    action: restart
    args: {service: web}
    spent: {hourly: 10}
    requester: engineer1
    expect: deny
    reason: Find the cause

  - action: deploy
    args: {service: nothing, version: v2}
    facts: {service: null}
    requester: engineer1
    expect: deny
    rule: 1

  - name: on a Saturday
    action: deploy
    args: {service: web, version: v2}
    facts: &web
      service: {owner: engineer2@example.com, version: v1}
    requester: engineer1
    at: 2026-03-14T09:30:00+01:00
    expect: approve
    needs: engineer2 and 1 person from security

  - name: the owner's own deploy, on a Monday
    action: deploy
    args: {service: web, version: v2}
    facts: *web
    requester: engineer2
    at: 2026-03-16T09:30:00+01:00
    expect: approve
    deciders: [manager1]
    title: Deploy web v2
