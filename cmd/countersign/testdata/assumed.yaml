# What the manual's fragments take for granted, beyond the helpdesk.
people:
  support1: {slack: U0SUPPORT1, email: support1@example.com}
  support2: {slack: U0SUPPORT2, email: support2@example.com}
  lead1: {slack: U0LEAD1, email: lead1@example.com}
  lead2: {slack: U0LEAD2, email: lead2@example.com}
  finance1: {slack: U0FINANCE1, email: finance1@example.com}
  finance2: {slack: U0FINANCE2, email: finance2@example.com}
roles:
  engineers: [support1, support2]
  managers: [lead1, lead2]
console:
  url: https://countersign.example.com
  oidc: {issuer: "https://login.example.com", client_id: countersign, client_secret: dummy}
services:
  cloud: {base_url: "https://cloud.example.com"}
actions:
  restart:
    args:
      service: {enum: [web, worker]}
      amount_cents: {type: integer}
    facts:
      service:
        http: {service: cloud, url: "/services/{service}"}
    rules:
      - approve: {by: [engineers]}
    run:
      http: {service: cloud, url: "/services/{service}/restart"}
