policy: |
  tools:
    stop_vm:
      - when: args.vmid < 200 || !(args.node in ['pve1', 'pve2'])
        action: deny
        reason: Only VMs from 200 up, on a known node.
      - agents: [oncall-*]
        action: allow
      - action: require_approval
    reboot_vm:
      - {agents: [intern], when: args.force, action: deny}
      - {when: has(args.force), rate_limit: 1/hour}
    "probe_*": {when: "tool.severity == 'low' && tool.category == 'read'", action: allow}
    "a*": allow
    "*z": {when: args.n > 1, action: require_approval}
calls:
  - {agent: oncall-1, tool: stop_vm, arguments: '{"vmid":200,"node":"pve1"}', action: allow, rule: "tools.stop_vm[1]"}
  - {agent: bot, tool: stop_vm, arguments: '{"vmid":200,"node":"pve1"}', action: require_approval, rule: "tools.stop_vm[2]"}
  - {agent: oncall-1, tool: stop_vm, arguments: '{"vmid":199}', action: deny, rule: "tools.stop_vm[0]", reason: "Only VMs from 200 up, on a known node."}
  - agent: oncall-1
    tool: stop_vm
    arguments: '{"vmid":"200","node":"pve1"}'
    action: deny
    rule: tools.stop_vm[0]
    reason: "The rule's condition cannot be evaluated: a string is compared with a number (args.vmid)."
  - {agent: intern, tool: reboot_vm, action: deny, rule: "tools.reboot_vm[0]"}
  - {agent: bot, tool: reboot_vm, action: deny, rule: default}
  - {agent: bot, tool: reboot_vm, arguments: '{"force":true}', action: allow, rule: "tools.reboot_vm[1]", limits: [1 call per hour per session]}
  - {agent: bot, tool: reboot_vm, arguments: '{"Force":true}', action: deny, rule: "tools.reboot_vm[1]"}
  - {tool: probe_x, category: read, severity: low, action: allow, rule: "tools.probe_*"}
  - {tool: probe_x, category: read, severity: low, changed: true, action: deny, rule: default}
  - {tool: az, arguments: '{"n":1}', action: allow, rule: "tools.a*"}
  - {tool: az, action: deny, rule: "tools.*z"}
