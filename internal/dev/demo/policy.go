package demo

// Policy is the demo's policy for the simulated Proxmox server.
const Policy = `# A tool that no rule below allows is refused, also one that the server adds later.
default: deny

# Agents neither see these nor can call them.
hide: [pve_migrate_vm]

tools:
  # Looking is harmless.
  get_cluster_status: allow
  "pve_get_*": allow
  "pve_list_*": allow

  # An exact name wins over a glob: each session may list VMs 10 times a minute.
  pve_list_vms:
    action: allow
    rate_limit: {max: 10, window: 60}

  # Changes that can be undone.
  pve_start_vm: allow
  pve_create_snapshot: allow
  pve_stop_vm:
    action: allow
    # Counted for the agent, so opening a new session does not reset it.
    rate_limit: {max: 5, window: 1h, per: agent}

  # A denied tool stays listed, and the agent is told the reason.
  pve_delete_vm:
    action: deny
    reason: Agents may not delete VMs.

  # A person decides on each call, in the dashboard.
  pve_rollback_snapshot:
    action: require_approval
    reason: A rollback discards everything since the snapshot.
    approval: {expires: 1h}
`

// organizationPolicy stops the story that the demo's traffic plays. Its flow spares the other agent, which the manual's examples use.
const organizationPolicy = `# No agent gets to see a secret that a server returns.
inspect:
  - in: results
    find: [secrets]
    action: redact

# Having read outside text and private data, this agent needs a person's approval to send anything out.
flows:
  - agents: [` + TrafficAgent + `]
    after: [untrusted, private]
    calls: [outbound]
    action: require_approval
    reason: This agent has read outside text and private data.
    approval: {hold: 0s, expires: 1h}
`
