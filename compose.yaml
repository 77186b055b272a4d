# Carteiro with a MongoDB and a Redis, on one machine. See docs/installing.md.
name: carteiro

services:
  carteiro:
    build: .
    restart: unless-stopped
    read_only: true
    # It finishes its requests and stores their outcomes within 25 seconds.
    stop_grace_period: 30s
    # It speaks plain HTTP, so only a TLS proxy on this machine should reach it.
    ports: ["127.0.0.1:3000:3000"]
    environment:
      MONGODB_URI: mongodb://mongodb:27017/carteiro?replicaSet=carteiro
      REDIS_URL: redis://redis:6379
      PLATFORM_WEBHOOKS_ENABLED: ${PLATFORM_WEBHOOKS_ENABLED:-1}
      WEBHOOK_SECRET_KEY: ${WEBHOOK_SECRET_KEY:?set it in .env, from `openssl rand -hex 32`}
      CARTEIRO_OPERATOR_KEY: ${CARTEIRO_OPERATOR_KEY:?set it in .env, from `openssl rand -hex 32`}
      CARTEIRO_PUBLIC_URL: ${CARTEIRO_PUBLIC_URL:-http://127.0.0.1:3000}
      # A blank variable counts as unset.
      WEBHOOK_SECRET_KEY_PREVIOUS: ${WEBHOOK_SECRET_KEY_PREVIOUS:-}
      CARTEIRO_PUBLISH_KEY: ${CARTEIRO_PUBLISH_KEY:-}
      CARTEIRO_METRICS_KEY: ${CARTEIRO_METRICS_KEY:-}
      CARTEIRO_DEFAULT_PROFILE: ${CARTEIRO_DEFAULT_PROFILE:-}
      CARTEIRO_API_DOCS: ${CARTEIRO_API_DOCS:-}
      CARTEIRO_SVIX_API: ${CARTEIRO_SVIX_API:-}
      CARTEIRO_ROLLOUT_PERCENT: ${CARTEIRO_ROLLOUT_PERCENT:-}
      CARTEIRO_ALLOW_NETWORKS: ${CARTEIRO_ALLOW_NETWORKS:-}
      CARTEIRO_DENY_NETWORKS: ${CARTEIRO_DENY_NETWORKS:-}
      CARTEIRO_DNS_SERVERS: ${CARTEIRO_DNS_SERVERS:-}
      CARTEIRO_PROXY_URL: ${CARTEIRO_PROXY_URL:-}
      CARTEIRO_EGRESS_ADDRESSES: ${CARTEIRO_EGRESS_ADDRESSES:-}
      CARTEIRO_SMTP_URL: ${CARTEIRO_SMTP_URL:-}
      CARTEIRO_MAIL_FROM: ${CARTEIRO_MAIL_FROM:-}
      CARTEIRO_MAIL_ALLOWLIST: ${CARTEIRO_MAIL_ALLOWLIST:-}
      CARTEIRO_MAIL_IDEMPOTENCY_HEADER: ${CARTEIRO_MAIL_IDEMPOTENCY_HEADER:-}
      CARTEIRO_SOURCES: ${CARTEIRO_SOURCES:-}
      CARTEIRO_TRUSTED_PROXIES: ${CARTEIRO_TRUSTED_PROXIES:-}
      CARTEIRO_DOMAIN_TLS_PORT: ${CARTEIRO_DOMAIN_TLS_PORT:-}
      CARTEIRO_RELAY_URL: ${CARTEIRO_RELAY_URL:-}
      SVIX_AUTH_TOKEN: ${SVIX_AUTH_TOKEN:-}
      OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
      CARTEIRO_LOG: ${CARTEIRO_LOG:-}
      CARTEIRO_LOG_FORMAT: ${CARTEIRO_LOG_FORMAT:-}
      # In .env, these three name files on the host.
      CARTEIRO_CONFIG: /etc/carteiro.toml
      CARTEIRO_CA_FILE: ${CARTEIRO_CA_FILE:+/etc/carteiro-ca.pem}
      CARTEIRO_BLOCKLIST_FILE: ${CARTEIRO_BLOCKLIST_FILE:+/etc/carteiro-blocklist.txt}
    volumes:
      - { type: bind, source: "${CARTEIRO_CONFIG:-./examples/carteiro.toml}", target: /etc/carteiro.toml, read_only: true }
      - { type: bind, source: "${CARTEIRO_CA_FILE:-/dev/null}", target: /etc/carteiro-ca.pem, read_only: true }
      - { type: bind, source: "${CARTEIRO_BLOCKLIST_FILE:-/dev/null}", target: /etc/carteiro-blocklist.txt, read_only: true }
    depends_on:
      mongodb: { condition: service_healthy }
      redis: { condition: service_healthy }

  mongodb:
    image: mongo:8.0
    restart: unless-stopped
    command: ["mongod", "--replSet", "carteiro", "--bind_ip_all"]
    environment:
      # The image sets this to 0, with which MongoDB 8.0 refuses to start on Linux 6.19 and later (SERVER-121912).
      GLIBC_TUNABLES: glibc.pthread.rseq=1
    volumes: ["mongodb:/data/db"]
    # The check also initiates the replica set, which transactions need.
    healthcheck:
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - >-
          try { rs.status() } catch { rs.initiate({ _id: "carteiro", members: [{ _id: 0, host: "mongodb:27017" }] }) };
          quit(db.hello().isWritablePrimary ? 0 : 1)
      interval: 10s
      timeout: 10s
      start_period: 60s

  redis:
    image: redis:8
    restart: unless-stopped
    command: ["redis-server", "--appendonly", "yes"]
    volumes: ["redis:/data"]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 10s

volumes:
  mongodb:
  redis:
