# Prometheus alert rules for pgring. They expect the scrape job to be called "pgring".
# The thresholds are starting points.
groups:
  - name: pgring
    rules:
      - alert: PgringDown
        expr: up{job="pgring"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes"

      - alert: PgringCannotOpenServers
        expr: pgring_pool_failing == 1 unless pgring_pool_paused == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.database }}/{{ $labels.user }} cannot connect to PostgreSQL"
          description: GET /pools and the log have the error.

      - alert: PgringClientsStuckWaiting
        expr: pgring_max_wait_seconds > 5 unless pgring_pool_paused == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A client of {{ $labels.database }}/{{ $labels.user }} has waited {{ $value | humanizeDuration }}"
          description: The dashboard names the cause and the clients that hold servers.

      - alert: PgringSlowWaits
        expr: |
          histogram_quantile(0.99,
            sum by (instance, database, user, le) (rate(pgring_wait_duration_seconds_bucket[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The p99 wait of {{ $labels.database }}/{{ $labels.user }} is {{ $value | humanizeDuration }}"
          description: Shorten transactions, or raise pool_size if PostgreSQL has room.

      - alert: PgringShedding
        expr: rate(pgring_shed_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.database }}/{{ $labels.user }} refuses queries because of {{ $labels.limit }}"
          description: SHOW BACKPRESSURE names the applications.

      - alert: PgringPoolLeftPaused
        expr: pgring_pool_paused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.database }}/{{ $labels.user }} is still paused"

      - alert: PgringPoolMostlyPinned
        expr: pgring_pinned_clients / (pgring_pool_size > 0) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pinned clients hold {{ $value | humanizePercentage }} of {{ $labels.database }}/{{ $labels.user }}"
          description: SHOW PINNING gives the reasons.

      - alert: PgringNearClientLimit
        expr: |
          (sum without (database, user, state) (pgring_clients) + pgring_login_clients)
            / pgring_max_client_connections > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is at {{ $value | humanizePercentage }} of max_client_conn"

      - alert: PgringShardSaturated
        expr: rate(pgring_shard_busy_seconds_total[5m]) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Shard {{ $labels.shard }} of {{ $labels.instance }} is busy {{ $value | humanizePercentage }} of the time"

      - alert: PgringReplicaUnusable
        expr: pgring_replica_healthy == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Replica {{ $labels.replica }} of {{ $labels.database }} takes no reads"
          description: SHOW REPLICAS gives its state and lag.

      - alert: PgringTwoPrimaries
        expr: pgring_primaries > 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} hosts of {{ $labels.database }} are primaries at once"
          description: Stop the old primary, or rewind it and make it a standby. Writes that reach it are lost.

      - alert: PgringRefusingLogins
        expr: rate(pgring_logins_refused_total{reason=~"max_.*|memory|disabled|server_down"}[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses logins because of {{ $labels.reason }}"

      - alert: PgringBadLogins
        expr: rate(pgring_logins_refused_total{reason=~"authentication|no_such_database|timeout|other"}[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Logins to {{ $labels.instance }} keep failing: {{ $labels.reason }}"
          description: The log has each client's address and the cause.

      - alert: PgringTimeouts
        expr: rate(pgring_timeouts_total{setting!="client_idle_timeout"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.setting }} keeps ending connections on {{ $labels.instance }}"

      - alert: PgringReloadFailed
        expr: pgring_reload_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not load its files, and may not start again with them"
          description: The dashboard and the log name the file and line.

      - alert: PgringCertificateExpiring
        # A bundle of authorities often holds some that expired long ago.
        expr: |
          pgring_certificate_expiry_timestamp_seconds{setting=~".*_cert_file"} - time() < 14 * 86400
            or pgring_certificate_expiry_timestamp_seconds - time() < 14 * 86400 > -86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.subject }} in {{ $labels.setting }} has {{ $value | humanizeDuration }} left"

      - alert: PgringTlsHandshakesFailing
        expr: |
          sum without (result) (rate(pgring_tls_handshakes_total{result="failed"}[5m]))
            / sum without (result) (rate(pgring_tls_handshakes_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of TLS handshakes with a {{ $labels.side }} fail on {{ $labels.instance }}"
          description: The log has the cause, which is often an expired or untrusted certificate.

      - alert: PgringMemoryShort
        expr: pgring_memory_pressure{step="limiting_reads"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is short of memory, and will refuse clients if it needs much more"
          description: pgring_memory_used_bytes says what holds it.

      - alert: PgringGarbageCollection
        expr: sum without (gc) (rate(jvm_gc_collection_seconds_total{job="pgring"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} collects garbage {{ $value | humanizePercentage }} of the time"
          description: The heap is probably too small for this many clients.
