policy: |
  mode: Shadow
  on_change: block
  hide: [secret]
  tools:
    list: {rate_limit: 1/hour}
calls:
  - {tool: list, action: allow, rule: tools.list, limits: [1 call per hour per session], shadow: true}
  - {tool: other, action: deny, rule: default, shadow: true}
  - {tool: secret, action: hide, rule: hide}
  - {tool: list, changed: true, action: hide, rule: on_change}
