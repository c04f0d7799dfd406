# PostgreSQL, one ingress and two workers. Put GATEHOUSE_KEY and POSTGRES_PASSWORD in .env here, then:
#   docker compose -f compose.postgres.yaml up -d --build
name: gatehouse

x-settings: &settings ./container.postgres.toml:/etc/gatehouse/gatehouse.toml:ro

x-environment: &environment
  GATEHOUSE_KEY: ${GATEHOUSE_KEY:?every daemon needs the same key; make one with openssl rand -hex 32}
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?make one with openssl rand -hex 24}

x-daemon: &daemon
  extends: {file: compose.yaml, service: gatehouse}
  depends_on:
    postgres: {condition: service_healthy}

services:
  postgres:
    image: postgres:15-bookworm
    environment:
      POSTGRES_USER: gatehouse
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new database listens on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gatehouse]
      interval: 5s
      retries: 24
    shm_size: 256m
    restart: unless-stopped
    logging:
      driver: local

  gatehouse:
    <<: *daemon
    environment: {<<: *environment, GATEHOUSE_ROLE: ingress}
    volumes: [*settings]

  # All share gatehouse.toml and the models, in the home volume. Each needs a data folder of its own.
  worker-1:
    <<: *daemon
    image: gatehouse-worker-1
    ports: !reset []
    environment: {<<: *environment, GATEHOUSE_ROLE: worker}
    volumes: [*settings, "worker-1:/var/lib/gatehouse/data"]

  worker-2:
    <<: *daemon
    image: gatehouse-worker-2
    ports: !reset []
    environment: {<<: *environment, GATEHOUSE_ROLE: worker}
    volumes: [*settings, "worker-2:/var/lib/gatehouse/data"]

volumes:
  home:
  postgres:
  worker-1:
  worker-2:
