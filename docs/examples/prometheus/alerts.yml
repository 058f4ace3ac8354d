# Alerting rules for Prometheus. They assume that the scrape job is named countersign.
# Gauges from the store are the same on every replica, so take their max, not their sum.
groups:
  - name: countersign
    rules:
      - alert: CountersignDown
        expr: up{job="countersign"} == 0 or absent(up{job="countersign"})
        for: 2m
        labels: {severity: page}
        annotations: {summary: "Countersign does not answer. Slack does not resend clicks."}

      - alert: CountersignNotReady
        expr: countersign_ready == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} is not ready. GET /readyz says why."}

      - alert: CountersignLosesDeliveries
        expr: increase(countersign_unstored_deliveries_total[10m]) > 0
        labels: {severity: page}
        annotations: {summary: "Messages or clicks could not be stored. Check the disk or the database."}

      - alert: CountersignOutcomeUnknown
        expr: sum by (action) (increase(countersign_outcomes_total{outcome="unknown"}[1h])) > 0
        labels: {severity: page}
        annotations: {summary: "A {{ $labels.action }} may or may not have been applied. Check, and record which on its card."}

      - alert: CountersignSlackTokenRefused
        expr: sum(increase(countersign_slack_errors_total{reason="token"}[10m])) > 0
        labels: {severity: page}
        annotations: {summary: "Slack refuses a token, so nothing is posted. Replace it and restart."}

      - alert: CountersignCardsAreLate
        expr: max by (queue) (countersign_queue_age_seconds{queue=~"bot.card|bot.copy|bot.deferred|approvals.timer"}) > 60
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Jobs in {{ $labels.queue }} are more than a minute late."}

      - alert: CountersignQueueIsStuck
        expr: max by (queue) (countersign_queue_age_seconds) > 1800
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "A job in {{ $labels.queue }} has been due for half an hour."}

      - alert: CountersignJobsKeepFailing
        expr: sum by (queue) (increase(countersign_job_failures_total[10m])) > 0
        for: 30m
        labels: {severity: ticket}
        annotations: {summary: "Jobs in {{ $labels.queue }} keep failing. The log has the cause."}

      - alert: CountersignAcknowledgesSlowly
        expr: histogram_quantile(0.99, sum by (le) (rate(countersign_acknowledgement_seconds_bucket[10m]))) > 1.5
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Acknowledgements are nearing Slack's limit of 3 s."}

      - alert: CountersignSlackIsFailing
        expr: sum by (reason) (rate(countersign_slack_errors_total{reason=~"unavailable|rate_limited"}[10m])) > 0.05
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "Calls to Slack keep failing ({{ $labels.reason }})."}

      - alert: CountersignModelIsFailing
        expr: sum by (agent) (increase(countersign_model_errors_total[15m])) > 10
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.agent }} is not finishing its turns."}

      - alert: CountersignConfigurationNotLoaded
        expr: countersign_config_last_reload_successful == 0
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "The old configuration is still in force, with every right it gave. Run countersign check."}

      - alert: CountersignRequestsPileUp
        expr: max(countersign_pending_requests) > 50
        for: 4h
        labels: {severity: ticket}
        annotations: {summary: "{{ $value }} requests are waiting."}

      - alert: CountersignDecisionsAreSlow
        expr: histogram_quantile(0.5, sum by (le) (rate(countersign_decision_seconds_bucket[1d]))) > 4 * 3600
        labels: {severity: ticket}
        annotations: {summary: "Half of the last day's decisions took more than four hours."}
