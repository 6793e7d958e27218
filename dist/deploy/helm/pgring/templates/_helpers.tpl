{{- define "pgring.name" -}}
{{- ternary .Release.Name (printf "%s-pgring" .Release.Name) (contains "pgring" .Release.Name) | trunc 46 | trimSuffix "-" -}}
{{- end }}

{{- define "pgring.selector" -}}
app.kubernetes.io/name: pgring
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "pgring.labels" -}}
{{ include "pgring.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The lines of an ini section. Helm reads numbers as floats, and would print a million as 1e+06. */}}
{{- define "pgring.section" -}}
{{- range $key, $value := . }}
{{ $key }} = {{ if kindIs "float64" $value }}{{ toJson $value }}{{ else }}{{ $value }}{{ end }}
{{- end }}
{{- end }}
