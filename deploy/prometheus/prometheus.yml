# Scrapes the nodes of one application, and loads the alerts.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: millrace
    # Nodes beyond loopback serve HTTPS and need a token. Give Prometheus the one in --http-metrics-token-file.
    # scheme: https
    # tls_config: {ca_file: /etc/prometheus/millrace-ca.pem, server_name: APPLICATION.millrace.internal}
    # authorization: {credentials_file: /etc/prometheus/millrace-metrics-token}
    static_configs:
      - targets: ["127.0.0.1:8080"]
