# Each replica has pools of its own, so PostgreSQL sees up to replicas x pool size.
replicas: 2

image:
  # No image is published: build dist/deploy/Dockerfile and push it to your registry.
  repository: pgring
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Required. A Secret with the keys userlist.txt and admin-token. All its keys appear in /etc/pgring/secrets, so
# certificates and files for %include can go there too. pgring reloads when it changes.
existingSecret: ""

# Required. The [databases] section, such as {app: "host=postgres dbname=app"}.
databases: {}
# The [users] section.
users: {}
# The [pgbouncer] section.
settings:
  pool_mode: transaction
  auth_type: scram-sha-256
  max_client_conn: 10000
  default_pool_size: 20
  log_format: json

# auto, io_uring or nio.
engine: auto

# RuntimeDefault forbids io_uring under current containerd and CRI-O, and pgring then uses NIO. For io_uring, install a
# profile that also allows io_uring_setup, io_uring_enter and io_uring_register on the nodes, and name it here:
#   {type: Localhost, localhostProfile: profiles/pgring.json}
seccompProfile:
  type: RuntimeDefault

drain:
  # Time for the Service to stop sending new clients, before SIGTERM.
  delaySeconds: 5
  # shutdown_grace: after it, each client is closed between transactions.
  graceSeconds: 20
  # shutdown_timeout: after it, everything is closed.
  timeoutSeconds: 30

service:
  type: ClusterIP
  port: 6432

# pgring runs a shard for each CPU that its limit allows, or for each of the node's without one.
resources:
  requests: {cpu: 500m, memory: 256Mi}
  limits: {cpu: "2", memory: 1Gi}

podAnnotations: {}
nodeSelector: {}
tolerations: []
