# Publishes the balancer's TLS listener in place of the plain one. See docs/operate/deployment.md.
services:
  balancer:
    ports: !override ["${TOOLGATE_BIND:-127.0.0.1}:${TOOLGATE_PORT:-443}:8443"]
