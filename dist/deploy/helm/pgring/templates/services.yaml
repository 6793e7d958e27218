apiVersion: v1
kind: Service
metadata:
  name: {{ include "pgring.name" . }}
  labels: {{- include "pgring.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "pgring.selector" . | nindent 4 }}
  ports:
    - {name: postgres, port: {{ .Values.service.port }}, targetPort: postgres}
---
# Names each pod, ready or not, for its peers and for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "pgring.name" . }}-peers
  labels: {{- include "pgring.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "pgring.selector" . | nindent 4 }}
  ports:
    - {name: postgres, port: 6432, targetPort: postgres}
    - {name: http, port: 9930, targetPort: http}
