# One daemon on SQLite. In this folder: cp env.example .env, fill it in, then: docker compose up -d --build
name: gatehouse

services:
  gatehouse:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: gatehouse
    pull_policy: build
    env_file:
      - path: .env
        required: false
    ports:
      - "127.0.0.1:8750:8750"   # the console and the chat page
      - "127.0.0.1:8751:8751"   # webhooks, for a reverse proxy on this machine
    volumes:
      # A folder, and not gatehouse.toml alone: the console saves rules by replacing that file.
      - home:/var/lib/gatehouse
    restart: unless-stopped
    stop_grace_period: 45s  # tool calls that are under way get 20 seconds, and the rest a few more
    init: true                  # reaps what MCP servers and hooks leave behind
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      core: 0                   # a core dump would hold messages in the clear
    logging:
      driver: local             # unlike the default driver, it rotates

volumes:
  home:
