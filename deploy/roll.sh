#!/usr/bin/env bash
# Replaces every worker with one of the current image and settings, and fails no call.
# Arguments go to docker compose: deploy/roll.sh -f deploy/workers.compose.yml
set -euo pipefail
cd "$(dirname "$0")/.."

old=()
for id in $(docker compose "$@" ps -q proxy); do old+=("$id"); done
((${#old[@]})) || {
  echo "roll: no worker is running" >&2
  exit 1
}

docker compose "$@" up -d --wait --no-deps --no-recreate --scale proxy=$((2 * ${#old[@]})) proxy
sleep 3 # for the balancer to look the new ones up
for id in "${old[@]}"; do
  docker stop "$id"
  docker rm "$id"
done
