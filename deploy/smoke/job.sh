# shellcheck shell=bash
# The main job, with curl alone: main_job TOOLGATE_URL SERVER_URL, against a new deployment.

request() { curl -sS --max-time 30 --noproxy '*' -H 'Content-Type: application/json' "$@"; }
api() { request -X "$1" "$base/api/v1$2" -H "Authorization: Bearer ${token:-}" ${3:+-d "$3"}; }
call() {
  request "$base/mcp/smoke/lab" -H "Authorization: Bearer $key" -H 'Accept: application/json, text/event-stream' \
    -d '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"'"$1"'","arguments":{}}}'
}
field() { sed -n 's/.*"'"$1"'":"\([^"]*\)".*/\1/p'; }

# expect WHAT TEXT COMMAND...
expect() {
  local reply
  reply=$("${@:3}")
  if [[ $reply != *"$2"* ]]; then
    echo "FAILED: $1: no $2 in: $reply" >&2
    return 1
  fi
  echo "ok: $1"
}

eventually() {
  for _ in {1..100}; do
    expect "$@" 2>/dev/null && return
    sleep 0.3
  done
  expect "$@"
}

main_job() {
  base=$1
  eventually "the API answers" ok request "$base/readyz"
  token=$(api POST /signup '{"email":"smoke@example.com","password":"smoke '"$RANDOM$RANDOM"' test","organization":"Smoke"}' | field token)
  expect "a server is registered" '"proxy_url"' api POST /orgs/smoke/servers '{"slug":"lab","url":"'"$2"'"}'
  expect "its policy is saved" '"version"' api PUT /orgs/smoke/servers/lab/policy \
    '{"tools":{"list_vms":"allow","delete_vm":"deny","start_vm":{"rate_limit":{"max":1,"window":"1h","per":"agent"}}}}'
  key=$(api POST /orgs/smoke/agents '{"name":"smoke","servers":["lab"]}' | field key)
  eventually "every worker has it" '"everywhere":true' api GET /orgs/smoke/workers
  expect "an allowed call reaches the server" '"ran"' call list_vms
  expect "a denied call does not" '"denied"' call delete_vm
  expect "a call within its limit runs" '"ran"' call start_vm
  expect "the next is refused" '"rate_limited"' call start_vm
  eventually "the audit log has it" '"start_vm"' api GET "/orgs/smoke/audit?outcome=rate_limited"
}
