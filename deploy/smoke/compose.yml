# Adds a server for smoke.sh to call.
services:
  server:
    image: ${NGINX_IMAGE:-nginx:1.30-alpine}
    entrypoint: [nginx, -e, stderr, -c, /etc/smoke/server.conf]
    volumes: [./deploy/smoke:/etc/smoke:ro]
    tmpfs: [/var/cache/nginx]
