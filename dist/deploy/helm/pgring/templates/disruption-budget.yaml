apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "pgring.name" . }}
  labels: {{- include "pgring.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  # Pods that are not ready serve nobody, so they must not hold up the drain of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "pgring.selector" . | nindent 6 }}
