policy: |
  tools:
    "get_*": allow
    "*_key": deny
    "set_*": deny
    "*_tag": allow
calls:
  - {tool: get_key, action: deny, rule: tools.*_key}
  - {tool: set_tag, action: deny, rule: tools.set_*}
