apiVersion: v2
name: pgring
description: A PostgreSQL connection pooler on io_uring
type: application
version: 0.1.0
appVersion: 0.1.0
# For StatefulSet start ordinals and the pod-index label, which give each pod its peer_id.
kubeVersion: ">=1.28.0-0"
