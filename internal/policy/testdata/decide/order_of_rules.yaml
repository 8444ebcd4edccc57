policy: |
  default: allow
  hide: [pve_migrate_vm, "*_secret"]
  tools:
    "*": deny
    "pve_*": allow
    "pve_delete_*": deny
    pve_delete_snapshot: allow
    pve_migrate_vm: allow
calls:
  - {tool: pve_migrate_vm, action: hide, rule: hide}
  - {tool: pve_get_secret, action: hide, rule: hide}
  - {tool: pve_delete_snapshot, action: allow, rule: tools.pve_delete_snapshot}
  - {tool: pve_delete_vm, action: deny, rule: tools.pve_delete_*}
  - {tool: pve_list_vms, action: allow, rule: tools.pve_*}
  - {tool: other, action: deny, rule: tools.*}
