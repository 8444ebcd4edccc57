policy: |
  default: allow
  rate_limit: {max: 600, window: 60, per: agent}
  tools:
    get_a: {rate_limit: {max: 9, window: 60, per: agent}}
    get_b: {rate_limit: [{max: 1, window: 60, per: agent}, {max: 2, window: 1m, per: agent}]}
    "get_*": {rate_limit: {max: 5, window: 60, per: agent}}
calls:
  - {tool: get_a, action: allow, rule: default, limits: [5 calls per minute per agent, 600 calls per minute per agent]}
  - {tool: get_b, action: allow, rule: default, limits: [1 call per minute per agent, 600 calls per minute per agent]}
  - {tool: other, action: allow, rule: default, limits: [600 calls per minute per agent]}
