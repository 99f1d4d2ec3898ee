# A server, three workers, PostgreSQL and Redis. See docs/cluster.md for what goes in .env.
name: swarm-router

x-swarm: &swarm
  build: .
  env_file: .env # provider keys, the same for all
  environment:
    DATABASE_URL: postgresql://swarm:${POSTGRES_PASSWORD:?Set it in .env}@postgres/swarm
    REDIS_URL: redis://redis
    SWARM_SECRET_KEY: ${SWARM_SECRET_KEY:?Set it in .env}
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started
  init: true
  restart: unless-stopped
  stop_grace_period: 20s

services:
  server:
    <<: *swarm
    command: serve --host 0.0.0.0 --no-browser --no-worker
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *swarm
    command: worker
    deploy:
      replicas: 3

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: swarm
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it first sets itself up, it answers on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, swarm]
      interval: 2s
      retries: 30
    restart: unless-stopped

  redis:
    image: redis:7
    command: [redis-server, --save, ""] # it holds nothing that must last
    restart: unless-stopped

volumes:
  data:
  postgres:
