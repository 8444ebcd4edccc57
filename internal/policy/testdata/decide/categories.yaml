policy: |
  default: Require approval
  categories:
    read: allow
    write: {action: allow, rate_limit: 30/minute per agent}
    unknown: deny
  tools:
    get_secret: deny
    list_vms: {rate_limit: 10/minute}
    "drop_*": require-approval
    "*_rows": deny
    "*_logs": allow
calls:
  - {tool: list_vms, category: read, action: allow, rule: categories.read, limits: [10 calls per minute per session]}
  - {tool: get_secret, category: read, action: deny, rule: tools.get_secret}
  - {tool: rename, category: write, action: allow, rule: categories.write, limits: [30 calls per minute per agent]}
  - {tool: wipe, category: destructive, action: require_approval, rule: default}
  - {tool: never_scanned, action: deny, rule: categories.unknown}
  - {tool: list_vms, category: read, changed: true, action: deny, rule: categories.unknown}
  - {tool: drop_logs, action: require_approval, rule: tools.drop_*}
  - {tool: drop_rows, action: deny, rule: tools.*_rows}
