global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# One job for each world, with a name that begins with worldd. These are the nodes of compose.yaml, and of make cluster.
scrape_configs:
  - job_name: worldd
    static_configs:
      - targets: ["127.0.0.1:7710", "127.0.0.1:7720", "127.0.0.1:7730"]
