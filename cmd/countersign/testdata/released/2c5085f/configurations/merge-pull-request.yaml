# Merges exactly the commit that the approver was shown. Set GITHUB_API_URL to
# https://api.github.com, and GITHUB_TOKEN to a token that may merge in the repository.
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
  developers: [support1, lead1, lead2]
  maintainers: [lead1, lead2]

sessions:
  start: [developers]

services:
  github:
    base_url: ${GITHUB_API_URL}/repos/acme/shop
    token: ${GITHUB_TOKEN}
    headers:
      Accept: application/vnd.github+json
      X-GitHub-Api-Version: "2022-11-28"

actions:
  merge:
    description: Squash and merge a pull request in acme/shop.
    args:
      number: {type: integer, minimum: 1}
    facts:
      pull:
        http: {service: github, url: "/pulls/{number}"}
        # A new comment leaves the request standing. A new commit or base makes it stale.
        select: >-
          {"title": value.title, "author": value.user.login, "state": value.state,
           "draft": value.draft, "commit": value.head.sha, "into": value.base.ref}
    once_per: args.number
    rules:
      - when: facts.pull == null
        deny: There is no such pull request.
      - when: facts.pull.state != "open" || facts.pull.draft
        deny: That pull request is closed or a draft.
      - approve: {by: [maintainers], expires: 24h}
    card:
      title: Merge pull request {{.args.number}}
      fields:
        Title: "{{.facts.pull.title}}"
        Into: "{{.facts.pull.into}}"
        Commit: "{{.facts.pull.commit}}"
      links:
        Diff: https://github.com/acme/shop/pull/{{.args.number}}/files/{{.facts.pull.commit}}
      result: "Merged as {{.result.sha}}."
    run:
      http:
        service: github
        method: PUT
        url: /pulls/{number}/merge
        json:
          sha: "{facts.pull.commit}" # GitHub answers 409 if the head moves after our last look
          merge_method: squash
      select: '{"sha": value.sha}'
