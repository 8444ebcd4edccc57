#!/usr/bin/env bash
# On a machine with a Docker engine: builds the image, starts docker-compose.yml as a project of its
# own, runs the main job through it, replaces and scales the workers, restarts it all, follows the
# manual to reload the balancer and to back up and restore, and removes it.
set -euo pipefail
cd "$(dirname "$0")/.."
source deploy/smoke/job.sh

export COMPOSE_PROJECT_NAME=toolgate-smoke-$$
export COMPOSE_FILE=docker-compose.yml:deploy/smoke/compose.yml
export TOOLGATE_BIND=127.0.0.1 TOOLGATE_PORT=${SMOKE_PORT:-18080}
export TOOLGATE_PUBLIC_URL=http://127.0.0.1:$TOOLGATE_PORT
export TOOLGATE_ALLOW_NETWORKS=172.16.0.0/12,192.168.0.0/16,10.0.0.0/8
backup=$(mktemp -d)
export backup

# manual PAGE TEXT runs the page's first example that has TEXT in it.
manual() {
  local example
  example=$(awk -v text="$2" '/^```/ { if (inside && index(block, text)) { print block; exit }; inside = !inside; block = ""; next }
    { block = block $0 "\n" }' "docs/operate/$1")
  bash -ec "${example:?$1 has no example with $2}"
}

clean_up() {
  (($? == 0)) || docker compose logs --tail 50
  rm -r "$backup"
  docker compose down --volumes --rmi local
}
trap clean_up EXIT

docker compose up -d --build --wait
main_job "$TOOLGATE_PUBLIC_URL" http://server:8090/mcp

deploy/roll.sh &
rolling=$!
while kill -0 $rolling 2>/dev/null; do
  expect "a call during the roll" '"ran"' call list_vms >/dev/null
done
wait $rolling
echo "ok: no call failed while the workers were replaced"

docker compose up -d --wait --no-recreate --scale proxy=3
eventually "three workers report in" '"total":3' api GET /orgs/smoke/workers

docker compose down
docker compose up -d --wait
eventually "the login outlives a restart" '"denied"' api GET "/orgs/smoke/audit?outcome=denied"
expect "and so does the count" '"rate_limited"' call start_vm

manual deployment.md "-s reload"
balancer=$(docker compose ps -q balancer)
docker exec -d "$balancer" sh -c 'kill 1'
eventually "a reloaded balancer is restarted when it ends" "1 healthy" \
  docker inspect -f '{{.RestartCount}} {{.State.Health.Status}}' "$balancer"

manual backups.md pg_dump
docker compose down --volumes
manual backups.md pg_restore
eventually "a restored backup has the audit log" '"denied"' api GET "/orgs/smoke/audit?outcome=denied"
eventually "and its agent can call" '"ran"' call list_vms
echo "The smoke test passed."
