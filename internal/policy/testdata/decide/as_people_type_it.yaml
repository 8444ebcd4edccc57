policy: |
  %YAML 1.2
  ---
  version: "1"
  default: DENY
  mode: Enforce
  hide: old_tool
  tools:
    a: &limited
      action: Rate-Limit
      rate_limit: {max: "10", window: "90", per: Agent}
    b: *limited
    c:
      <<: *limited
      rate_limit: 3 per 2 days per server
    007: Allow
    "null":
      action: deny
      reason: >
        Two
        lines.
  ...
calls:
  - {tool: b, action: allow, rule: tools.b, limits: [10 calls per 90 seconds per agent]}
  - {tool: c, action: allow, rule: tools.c, limits: [3 calls per 2 days per server]}
  - {tool: "007", action: allow, rule: tools.007}
  - {tool: "7", action: deny, rule: default}
  - {tool: "null", action: deny, rule: tools.null, reason: Two lines.}
  - {tool: old_tool, action: hide, rule: hide}
