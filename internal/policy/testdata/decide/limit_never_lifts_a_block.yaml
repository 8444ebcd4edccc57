policy: |
  rate_limit: 600/minute
  tools:
    pve_delete_vm: {rate_limit: 1/hour}
    "pve_delete_*": deny
    "get_*": {rate_limit: 5/minute}
    restart: {agents: [oncall], rate_limit: 1/hour}
calls:
  - {tool: pve_delete_vm, action: deny, rule: tools.pve_delete_*}
  - {tool: get_status, action: deny, rule: default}
  - {tool: get_*, action: deny, rule: default}
  - {agent: intern, tool: restart, action: deny, rule: default}
  - agent: oncall
    tool: restart
    action: allow
    rule: tools.restart
    limits: [1 call per hour per session, 600 calls per minute per session]
