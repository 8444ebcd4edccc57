# For a Prometheus on the compose project's default network.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: toolgate
    dns_sd_configs:
      - {names: [api, proxy], type: A, port: 9464}
