# PostgreSQL with pgring in front of it. In this directory:
#   POSTGRES_PASSWORD=... PGRING_ADMIN_TOKEN=... docker compose up
#   psql -h 127.0.0.1 -p 6432 -U postgres
name: pgring

services:
  postgres:
    image: postgres:18
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the user postgres}
    volumes:
      - data:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 2s
      retries: 30

  pgring:
    build:
      context: ../../..
      dockerfile: dist/deploy/Dockerfile
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      PGRING_ADMIN_TOKEN: ${PGRING_ADMIN_TOKEN:?choose a token for the dashboard}
    configs:
      - source: ini
        target: /etc/pgring/pgring.ini
      - source: userlist
        target: /etc/pgring/userlist.txt
    ports:
      - 127.0.0.1:6432:6432
      - 127.0.0.1:9930:9930
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # For io_uring, name a profile that allows it (docs/deployment.md). Without one pgring uses NIO.
      # - seccomp=./seccomp-io-uring.json
    ulimits:
      nofile: 65536
    stop_grace_period: 45s

configs:
  ini:
    file: pgring.ini
  userlist:
    content: |
      "postgres" "${POSTGRES_PASSWORD}"

volumes:
  data:
