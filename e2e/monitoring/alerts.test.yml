# For "promtool test rules": the alerts whose trouble is slow or costly to stage for real.
rule_files: [../../dist/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'pgring_primaries{database="split"}', values: 2x20}
      - {series: 'pgring_primaries{database="sound"}', values: 1x20}
      - {series: 'pgring_certificate_expiry_timestamp_seconds{setting="client_tls_cert_file",subject="expired"}', values: -200000x20}
      - {series: 'pgring_certificate_expiry_timestamp_seconds{setting="client_tls_cert_file",subject="fresh"}', values: 9000000x20}
      - {series: 'pgring_certificate_expiry_timestamp_seconds{setting="server_tls_ca_file",subject="ending"}', values: 200000x20}
      - {series: 'pgring_certificate_expiry_timestamp_seconds{setting="server_tls_ca_file",subject="retired"}', values: -200000x20}
      - {series: 'pgring_tls_handshakes_total{side="client",result="failed"}', values: 0+1x20}
      - {series: 'pgring_tls_handshakes_total{side="client",result="ok"}', values: 0+100x20}
      - {series: 'pgring_tls_handshakes_total{side="server",result="failed"}', values: 0+1x20}
      - {series: 'pgring_tls_handshakes_total{side="server",result="ok"}', values: 0x20}
      - {series: 'pgring_timeouts_total{setting="query_wait_timeout"}', values: 0+1x20}
      - {series: 'pgring_timeouts_total{setting="client_idle_timeout"}', values: 0+1x20}
      - {series: 'pgring_memory_pressure{step="dropping_caches"}', values: 1x20}
      - {series: 'pgring_memory_pressure{step="limiting_reads"}', values: 1x20}
      - {series: 'pgring_logins_refused_total{reason="authentication"}', values: 0+60x20}
    promql_expr_test:
      - expr: count without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="PgringTwoPrimaries",database="split"}', value: 1}
          - {labels: '{alertname="PgringCertificateExpiring",setting="client_tls_cert_file",subject="expired"}', value: 1}
          - {labels: '{alertname="PgringCertificateExpiring",setting="server_tls_ca_file",subject="ending"}', value: 1}
          - {labels: '{alertname="PgringTlsHandshakesFailing",side="server"}', value: 1}
          - {labels: '{alertname="PgringTimeouts",setting="query_wait_timeout"}', value: 1}
          - {labels: '{alertname="PgringMemoryShort",step="limiting_reads"}', value: 1}
          - {labels: '{alertname="PgringBadLogins",reason="authentication"}', value: 1}
