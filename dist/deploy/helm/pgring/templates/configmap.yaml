{{- if not .Values.databases }}{{ fail "databases must have at least one entry" }}{{ end -}}
{{- $name := include "pgring.name" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "pgring.labels" . | nindent 4 }}
data:
  pgring.ini: |
    [databases]
    {{- include "pgring.section" .Values.databases | trim | nindent 4 }}

    [users]
    {{- include "pgring.section" .Values.users | trim | nindent 4 }}

    ; A cancel request that reaches the wrong pod is passed on to the right one.
    [peers]
    {{- range $id := untilStep 1 (add1 .Values.replicas | int) 1 }}
    {{ $id }} = host={{ $name }}-{{ $id }}.{{ $name }}-peers port=6432
    {{- end }}

    [pgbouncer]
    auth_file = /etc/pgring/secrets/userlist.txt
    {{- include "pgring.section" .Values.settings | trim | nindent 4 }}
    listen_addr = *
    listen_port = 6432
    admin_listen = 0.0.0.0:9930
    shutdown_grace = {{ .Values.drain.graceSeconds }}
    shutdown_timeout = {{ .Values.drain.timeoutSeconds }}
