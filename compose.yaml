# dagbeat on Postgres. The profile `celery` adds Redis and a worker.
# See docs/how-to/run-in-containers.md, which makes the file .env that this needs.
name: dagbeat

x-dagbeat: &dagbeat
  build: .
  restart: unless-stopped
  # SIGTERM lets running tasks finish, so make this as long as your longest task.
  stop_grace_period: ${DAGBEAT_STOP_GRACE:-1h}
  environment:
    DAGBEAT_DATABASE_URL: postgresql://dagbeat:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/dagbeat
    DAGBEAT_KEY: ${DAGBEAT_KEY:?set it in .env}
    DAGBEAT_EXECUTOR: ${DAGBEAT_EXECUTOR:-local}
    DAGBEAT_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    DAGBEAT_BASE_URL: ${DAGBEAT_BASE_URL:-http://127.0.0.1:8787}
    # The name by which other containers call the API, as a worker's tasks or Prometheus may.
    DAGBEAT_ALLOWED_HOSTS: serve
    # Compose ends the old `serve` and its tasks first, so the new one need not wait for them.
    DAGBEAT_TASK_GRACE: "0"

services:
  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: dagbeat
      POSTGRES_DB: dagbeat
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which is closed while the image sets up a new database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, dagbeat]
      interval: 5s
      start_period: 1m

  serve:
    <<: *dagbeat
    ports:
      - 127.0.0.1:8787:8787
    volumes:
      - ${DAGBEAT_DAGS:-./dags}:/srv/dags:ro
      - state:/var/lib/dagbeat
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy
        required: false

  redis:
    profiles: [celery]
    image: redis:7
    user: redis
    restart: unless-stopped
    # Redis holds nothing that must be kept.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

  worker:
    <<: *dagbeat
    profiles: [celery]
    command: [worker]
    # The image's check asks `serve`. A worker opens no port.
    healthcheck:
      disable: true
    depends_on:
      serve:
        condition: service_healthy

volumes:
  postgres:
  state:
