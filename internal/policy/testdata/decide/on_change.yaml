policy: |
  on_change: block
  tools:
    list_vms: allow
    delete_vm: {action: require_approval, approval: {hold: 0, expires: 1h}, rate_limit: 1/hour}
calls:
  - {tool: list_vms, action: allow, rule: tools.list_vms}
  - {tool: list_vms, changed: true, action: hide, rule: on_change}
  - {tool: delete_vm, action: require_approval, rule: tools.delete_vm, limits: [1 call per hour per session]}
