apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "pgring.name" . }}
  labels: {{- include "pgring.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "pgring.selector" . | nindent 6 }}
