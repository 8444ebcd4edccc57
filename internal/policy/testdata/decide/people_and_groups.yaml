policy: |
  tools:
    stop_vm:
      - {people: [Intern@Example.com], action: deny}
      - {people: "*@EXAMPLE.com", groups: [SRE, "oncall-*"], action: allow, rate_limit: 2/minute per person}
      - {people: "*", action: require_approval}
    list_vms:
      - {when: "person.email == ''", action: deny, reason: Only for people.}
      - {when: "'sre' in person.groups || person.groups.exists(g, g.startsWith('dev'))", action: allow}
      - {when: "size(person.groups) == 0", action: require_approval}
calls:
  - {person: intern@example.com, groups: [sre], tool: stop_vm, action: deny, rule: "tools.stop_vm[0]"}
  - {person: dev1@example.com, groups: [web, sre], tool: stop_vm, action: allow, rule: "tools.stop_vm[1]", limits: [2 calls per minute per person]}
  - {person: dev1@example.com, groups: [OnCall-EU], tool: stop_vm, action: allow, rule: "tools.stop_vm[1]", limits: [2 calls per minute per person]}
  - {person: dev1@example.com, groups: [web], tool: stop_vm, action: require_approval, rule: "tools.stop_vm[2]"}
  - {person: dev1@example.org, groups: [sre], tool: stop_vm, action: require_approval, rule: "tools.stop_vm[2]"}
  - {tool: stop_vm, action: deny, rule: default}
  - {tool: list_vms, action: deny, rule: "tools.list_vms[0]", reason: Only for people.}
  - {person: dev1@example.com, groups: [sre], tool: list_vms, action: allow, rule: "tools.list_vms[1]"}
  - {person: dev1@example.com, groups: [developers], tool: list_vms, action: allow, rule: "tools.list_vms[1]"}
  - {person: dev1@example.com, tool: list_vms, action: require_approval, rule: "tools.list_vms[2]"}
  - {person: dev1@example.com, groups: [web], tool: list_vms, action: deny, rule: default}
