policy: |
  tools:
    pve_stop_vm:
      - {agents: [intern], action: deny, reason: Ask the on-call agent.}
      - rate_limit: {max: 20, window: 1h, per: server}
      - {agents: [oncall-*, deploy], action: allow, rate_limit: 2/minute}
    "pve_*":
      - {agents: backup, action: allow}
calls:
  - {agent: intern, tool: pve_stop_vm, action: deny, rule: "tools.pve_stop_vm[0]", reason: Ask the on-call agent.}
  - agent: oncall-eu
    tool: pve_stop_vm
    action: allow
    rule: tools.pve_stop_vm[2]
    limits: [20 calls per hour per server, 2 calls per minute per session]
  - {agent: backup, tool: pve_stop_vm, action: allow, rule: "tools.pve_*[0]", limits: [20 calls per hour per server]}
  - {agent: other, tool: pve_stop_vm, action: allow, rule: "tools.pve_stop_vm[1]", limits: [20 calls per hour per server]}
  - {agent: other, tool: pve_list_vms, action: deny, rule: default}
