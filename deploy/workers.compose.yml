# Workers and their balancer, beside a PostgreSQL, a Redis and an API that run elsewhere.
# Settings go in deploy/.env. See docs/operate/deployment.md.
name: toolgate-workers

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  stop_grace_period: 35s # the drain takes up to 26 s
  logging:
    driver: local

services:
  balancer:
    <<: *confined
    image: ${NGINX_IMAGE:-nginx:1.30-alpine}
    user: "101:101" # the image's nginx
    # Takes all the open files that the engine allows. A number in ulimits fails on a host that allows fewer.
    entrypoint: [sh, -c, 'ulimit -n "$$(ulimit -Hn)" && exec "$$@"', sh]
    command: [nginx, -e, stderr, -c, /etc/toolgate/workers.conf]
    ports: ["${TOOLGATE_BIND:-127.0.0.1}:${TOOLGATE_PORT:-8080}:8080"]
    volumes: [./nginx:/etc/toolgate:ro]
    # Writable through its owner, as older versions of runc ignore a mode.
    tmpfs: ["/var/cache/nginx:size=512m,uid=101,gid=101"]
    stop_signal: SIGQUIT
    healthcheck:
      # -Y off, as Docker can set http_proxy in every container, and BusyBox ignores no_proxy.
      test: [CMD, wget, -Y, "off", -q, --spider, "http://127.0.0.1:8079/healthz"]
      interval: 5s
      timeout: 5s
    depends_on:
      proxy: {condition: service_healthy}

  proxy:
    <<: *confined
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: [GO_IMAGE, BASE_IMAGE, GOPROXY]
    command: [proxy]
    env_file:
      - {path: .env, required: false}
    environment:
      TOOLGATE_DATABASE_URL: ${TOOLGATE_DATABASE_URL:?give the same database as the API has}
      TOOLGATE_REDIS_URL: ${TOOLGATE_REDIS_URL:?give the same Redis as the API has}
      TOOLGATE_SECRET_KEY: ${TOOLGATE_SECRET_KEY:?give the same key as the API has}
      TOOLGATE_PUBLIC_URL: ${TOOLGATE_PUBLIC_URL:?give the same URL as the API has}
      TOOLGATE_ALLOW_NETWORKS: ${TOOLGATE_ALLOW_NETWORKS:-}
      TOOLGATE_LISTEN: 0.0.0.0:8081
      TOOLGATE_METRICS_LISTEN: 0.0.0.0:9464
      TOOLGATE_DRAIN_DELAY: 1s
    extra_hosts: ["host.docker.internal:host-gateway"] # only Docker Desktop has this name by itself
    deploy: {replicas: "${TOOLGATE_WORKERS:-2}"}
    healthcheck:
      test: [CMD, /usr/local/bin/toolgate, health]
      interval: 5s
      timeout: 5s
      start_period: 1m
