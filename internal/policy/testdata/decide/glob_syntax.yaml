policy: |
  tools:
    "repo*read": allow
    "v?": allow
    "[ab]*": allow
calls:
  - {tool: repo/files.read, action: allow, rule: tools.repo*read}
  - {tool: reporead, action: allow, rule: tools.repo*read}
  - {tool: repo.read.read, action: allow, rule: tools.repo*read}
  - {tool: repo.read.write, action: deny, rule: default}
  - {tool: vé, action: allow, rule: "tools.v?"}
  - {tool: v, action: deny, rule: default}
  - {tool: v10, action: deny, rule: default}
  - {tool: "[ab]c", action: allow, rule: "tools.[ab]*"}
  - {tool: ac, action: deny, rule: default}
