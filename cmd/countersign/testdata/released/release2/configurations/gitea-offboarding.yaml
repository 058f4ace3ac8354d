# Offboards someone from a Gitea whose organization is acme. Set GITEA_URL, and GITEA_TOKEN to an
# administrator's token with write:admin, write:organization, write:repository and read:user.
#
# The order matters: Gitea deletes no account that owns a repository or is in an organization.
# So propose each person as one item of a plan. Its steps run in order and stop at a failure:
#
#   {"items": [{"steps": [
#     {"action": "block_sign_in", "arguments": {"user": "dana"}},
#     {"action": "transfer_repository", "arguments": {"user": "dana", "repository": "tools"}},
#     {"action": "remove_from_organization", "arguments": {"user": "dana"}},
#     {"action": "delete_account", "arguments": {"user": "dana"}}]}]}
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
  leads: [lead1, lead2]

sessions:
  start: [support, leads]

services:
  gitea:
    base_url: ${GITEA_URL}/api/v1
    token: ${GITEA_TOKEN}

actions:
  list_repositories:
    description: List the repositories that a person owns. Each has to be moved before their account is deleted.
    args:
      user: &name {type: string, pattern: '^\w[\w.-]*$', maxLength: 100}
    rules:
      - allow: true
    run:
      http:
        service: gitea
        method: GET
        url: /users/{user}/repos
        pages: {follow: link, max: 20} # Gitea sends 30 at a time
      select: '{"rows": value.map(r, r.name)}'

  block_sign_in:
    description: Stop a person from using Gitea. Do this first when someone leaves.
    args:
      user: *name
    facts:
      # Keep only what no step changes. Otherwise an earlier step would make a later one stale.
      account: &account
        http: {service: gitea, url: "/users/{user}"}
        select: >-
          {"id": value.id, "email": value.email, "admin": value.is_admin,
           "login_name": value.login_name == "" ? value.login : value.login_name}
    rules:
      - &no_account
        when: facts.account == null
        deny: There is no such account.
      - &administrator
        when: facts.account.admin
        deny: That is an administrator. Another administrator has to take that right away first.
      - &ask_a_lead
        approve: {by: [leads], expires: 2d}
    card:
      title: Block {{.args.user}} from signing in
      fields: &whose
        E-mail: "{{.facts.account.email}}"
    run:
      http:
        service: gitea
        method: PATCH
        url: /admin/users/{user}
        json: {prohibit_login: true, login_name: "{facts.account.login_name}"} # Gitea requires the name
      select: '{"blocked": value.prohibit_login}'

  transfer_repository:
    description: Move a person's repository to acme. It fails if acme has one of that name.
    args:
      user: *name
      repository: *name
    facts:
      repository:
        http: {service: gitea, url: "/repos/{user}/{repository}"}
        select: '{"id": value.id, "private": value.private}'
    rules:
      - when: facts.repository == null
        deny: There is no such repository.
      - *ask_a_lead
    card:
      title: Move the repository {{.args.repository}} from {{.args.user}} to acme
    run:
      http:
        service: gitea
        url: /repos/{user}/{repository}/transfer
        json: {new_owner: acme}
      select: '{"now": value.full_name}'

  remove_from_organization:
    description: Take a person out of acme and all its teams.
    args:
      user: *name
    facts:
      member:
        http: {service: gitea, url: "/orgs/acme/members/{user}"}
        select: "true" # Gitea answers with no body, or else with 404
      owner:
        http: {service: gitea, url: "/users/{user}/orgs/acme/permissions"}
        select: value.is_owner
    rules:
      - when: facts.member == null
        deny: That person is not in acme.
      # For the last owner Gitea answers 500, which would leave the outcome unknown.
      - when: facts.owner
        deny: That is an owner of acme. Another owner has to take them out of Owners first.
      - *ask_a_lead
    card:
      title: Remove {{.args.user}} from acme
    run:
      http: {service: gitea, method: DELETE, url: "/orgs/acme/members/{user}", json: null}

  delete_account:
    description: Delete an account for good. Do this last.
    args:
      user: *name
    facts:
      account: *account
    rules: [*no_account, *administrator, *ask_a_lead]
    card:
      title: Delete the account {{.args.user}} for good
      fields: *whose
    run:
      http: {service: gitea, method: DELETE, url: "/admin/users/{user}", json: null}
