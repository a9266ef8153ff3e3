# See docs/deployment.md. Settings come from a file named .env, which must set POSTGRES_PASSWORD.

x-gose: &gose
  image: gose:cpu
  build: .
  init: true
  env_file: .env
  environment:
    GOSE_DATABASE_URL: postgresql://gose@postgres/gose
    # Apart from the URL, so that it may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    GOSE_BROKER_URL: redis://redis:6379/0
  volumes: ["home:/data"]  # The reference pack and the taxon data.
  networks: [backend]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s
  logging: &logging
    driver: local
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

x-worker: &worker
  <<: *gose
  command: [gose, worker]
  healthcheck:
    test: [CMD, gose, admin, workers, --here]
    interval: 60s
    timeout: 30s
    start_period: 120s

services:
  api:
    <<: *gose
    command: [gose, serve, --host, 0.0.0.0]
    networks: [backend, frontend]
    ports: ["${API_ADDRESS:-127.0.0.1}:${API_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 10s
      start_period: 30s

  worker: *worker

  worker-gpu:
    <<: *worker
    profiles: [gpu]
    image: gose:cuda
    build:
      context: .
      args: {TORCH: cu130}
    command: [gose, worker, --device, cuda]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, device_ids: ["${GPU:-0}"], capabilities: [gpu]}

  migrate:
    <<: *gose
    command: [gose, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:15-bookworm
    environment:
      POSTGRES_USER: gose
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [backend]
    shm_size: 256mb
    restart: unless-stopped
    logging: *logging
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gose]
      interval: 5s
      retries: 20

  redis:
    image: redis:7-bookworm
    # It carries only wake-ups, so there is nothing to save.
    command: [redis-server, --save, ""]
    networks: [backend]
    restart: unless-stopped
    logging: *logging
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 10s

networks:
  frontend:
  backend:
    internal: true

volumes:
  home:
  postgres:
