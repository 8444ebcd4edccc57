policy: |
  tools:
    "a_*": {action: allow, rate_limit: 10/minute}
    "?_x": deny
    "?_y": {action: allow, rate_limit: [5/minute, 100/day]}
    "?_z": {rate_limit: 1/second}
calls:
  - {tool: a_x, action: deny, rule: "tools.?_x"}
  - {tool: a_y, action: allow, rule: "tools.?_y", limits: [5 calls per minute per session, 100 calls per day per session]}
  - {tool: a_z, action: allow, rule: tools.a_*, limits: [1 call per second per session, 10 calls per minute per session]}
  - {tool: b_z, action: deny, rule: default}
