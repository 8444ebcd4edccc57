policy: |
  tools:
    pve_list_vms:
      rate_limit: {max: 10, window: 60}
    pve_delete_vm:
      action: deny
      reason: Agents may not delete VMs.
calls:
  - {tool: pve_list_vms, action: allow, rule: tools.pve_list_vms, limits: [10 calls per minute per session]}
  - {tool: pve_delete_vm, action: deny, rule: tools.pve_delete_vm, reason: Agents may not delete VMs.}
  - {tool: pve_stop_vm, action: deny, rule: default, reason: No rule in this server's policy allows this tool.}
  - {tool: PVE_LIST_VMS, action: deny, rule: default}
  - {tool: "", action: deny, rule: default}
