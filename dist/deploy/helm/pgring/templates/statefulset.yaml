{{- $secret := required "existingSecret must name a Secret with userlist.txt and admin-token" .Values.existingSecret -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "pgring.name" . }}
  labels: {{- include "pgring.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ include "pgring.name" . }}-peers
  podManagementPolicy: Parallel
  # A pod's ordinal is its peer_id, and 0 would mean none.
  ordinals:
    start: 1
  selector:
    matchLabels: {{- include "pgring.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "pgring.labels" . | nindent 8 }}
      annotations: {{- toYaml .Values.podAnnotations | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # The links' PGRING_* variables would look like settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drain.delaySeconds .Values.drain.timeoutSeconds 5 }}
      imagePullSecrets: {{- toYaml .Values.image.pullSecrets | nindent 8 }}
      nodeSelector: {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations: {{- toYaml .Values.tolerations | nindent 8 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "pgring.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {{- toYaml .Values.seccompProfile | nindent 10 }}
      containers:
        - name: pgring
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [--engine, {{ .Values.engine | quote }}, /etc/pgring/config/pgring.ini]
          env:
            - name: PGRING_PEER_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
            - name: PGRING_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ $secret | quote }}, key: admin-token}
          ports:
            - {name: postgres, containerPort: 6432}
            - {name: http, containerPort: 9930}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          # A pod stays in the Service while PostgreSQL is down, since it is what holds the queries.
          readinessProbe:
            httpGet: {path: /readyz/pooler, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            preStop:
              exec:
                command: [sleep, {{ .Values.drain.delaySeconds | quote }}]
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/pgring/config, readOnly: true}
            - {name: secrets, mountPath: /etc/pgring/secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: {{ include "pgring.name" . }}}
        - name: secrets
          secret: {secretName: {{ $secret | quote }}, defaultMode: 288} # 0440
        # For the Unix socket and the unpacked TLS library.
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
