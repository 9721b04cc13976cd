# For docker-compose.yml. Elsewhere, keep the job's name, which the alerts use.
global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: copysync
    static_configs:
      - targets: ["copysync:9464"]
    # The syncs of the profiles, when they run.
    dns_sd_configs:
      - names: [copysync-mysql, copysync-yugabytedb]
        type: A
        port: 9464
