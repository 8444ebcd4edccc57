policy: |
  default: deny
  tools:
    pve_list_vms: {rate_limit: 10/minute}
calls:
  - {tool: pve_list_vms, action: deny, rule: default, reason: This server's policy denies it by default.}
