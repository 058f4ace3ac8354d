# Restart a deployment. Set DEPLOY_KUBECONFIG to a kubeconfig that may get and patch deployments.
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
  team: [support1, lead1, lead2]
  leads: [lead1, lead2]

admins: [leads]

sessions:
  start: [team]

actions:
  restart:
    description: Restart the pods of a deployment, a few at a time.
    args:
      namespace: {enum: [staging, production]}
      deployment: {type: string, pattern: '^[a-z0-9][a-z0-9-]{0,62}$'}
    facts:
      deployment:
        exec:
          command: [kubectl, get, "deployment/{deployment}", "--namespace={namespace}", --ignore-not-found, --output=json]
          dir: /srv/countersign
          env: &cluster
            KUBECONFIG: {plain: "${DEPLOY_KUBECONFIG}"}   # not secret, so a change of file is a change of policy
            HOME: {plain: "${KUBECTL_HOME:-/var/lib/countersign}"}   # for kubectl's cache
        # The generation moves with any change to the spec, a restart included. The status does not count.
        select: |
          {
            "generation": value.metadata.generation,
            "replicas": value.spec.replicas,
            "images": value.spec.template.spec.containers.map(c, c.image),
          }
    one_at_a_time: args.namespace + "/" + args.deployment
    rules:
      - when: facts.deployment == null
        deny: There is no such deployment.
      - when: args.namespace == "staging"
        allow: true
      - approve: {by: [leads], expires: 1h}
    card:
      title: Restart {{.args.deployment}} in {{.args.namespace}}
      result: "{{.result}}"
    run:
      exec:
        # kubectl exits with 1 both when it was refused and when the answer was lost, so there are no failed_codes.
        command: [kubectl, rollout, restart, "deployment/{deployment}", "--namespace={namespace}"]
        dir: /srv/countersign
        env: *cluster
        timeout: 1m
