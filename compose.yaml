# Atlas on Postgres, Redis and Celery workers. See docs/operations.md.
# Put POSTGRES_PASSWORD (letters and digits) and any ATLAS_* or AWS_* setting in `.env`.
name: atlas

x-atlas: &atlas
  image: atlas
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  env_file: .env
  environment:
    ATLAS_HOME: /var/lib/atlas
    ATLAS_DATABASE_URL: postgresql://atlas:${POSTGRES_PASSWORD:?set it in .env}@postgres/atlas
    ATLAS_BROKER_URL: redis://redis/0
  volumes:
    - atlas:/var/lib/atlas
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  atlas:
    <<: *atlas
    build:
      context: .
      dockerfile_inline: |
        FROM python:3.12-slim
        RUN apt-get update && apt-get install -y --no-install-recommends tesseract-ocr tesseract-ocr-por \
            && rm -rf /var/lib/apt/lists/* && pip install --no-cache-dir uv
        WORKDIR /opt/atlas
        COPY pyproject.toml uv.lock README.md dagster.yaml workspace.yaml ./
        COPY atlas_assets atlas_assets
        RUN uv sync --frozen --no-default-groups --no-cache \
            && useradd --create-home --home-dir /var/lib/atlas atlas
        USER atlas
        ENTRYPOINT ["/opt/atlas/.venv/bin/atlas"]
    command: [up, --host, 0.0.0.0, --dagster-host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
      - 127.0.0.1:3000:3000

  worker:
    <<: *atlas
    pull_policy: never
    command: [worker]
    deploy: {replicas: 2}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: atlas
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, atlas]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  atlas:
  postgres:
