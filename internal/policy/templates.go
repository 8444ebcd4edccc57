package policy

// Template is a starting point for an organisation's policy.
type Template struct {
	Name        string `json:"name" example:"approve-destructive"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Source      string `json:"source" doc:"YAML"`
}

// Templates are the starting points that Toolgate offers.
var Templates = []Template{
	{
		Name: "approve-destructive", Title: "Approve everything destructive",
		Description: "A person must approve each call that deletes something or moves money, and each call to a tool whose class is not known.",
		Source: `categories:
  destructive: {action: require_approval, reason: A person must approve whatever cannot be undone.}
  financial: {action: require_approval, reason: A person must approve whatever moves money.}
`,
	},
	{
		Name: "read-only", Title: "Read only",
		Description: "Agents may call only accepted tools that read.",
		Source: `default: deny
categories:
  read: allow  # the server's own policy still applies
`,
	},
	{
		Name: "approve-outbound", Title: "Approve anything outbound after untrusted text",
		Description: "Once an agent has read text that outsiders can write, a person must approve each call that can carry data out, for an hour. " +
			"No wording gets past it, and it interrupts often.",
		Source: `flows:
  - after: [untrusted]
    calls: [outbound]
    action: require_approval
    reason: This agent has read text that outsiders can write.
`,
	},
	{
		Name: "approve-traced", Title: "Approve sending to an address from untrusted text",
		Description: "A person must approve a call that sends data or money to an address which the agent first met in outsiders' text. " +
			"It interrupts less, and an address that is spelt out gets past it.",
		Source: `flows:
  - after: [untrusted]
    calls: [outbound, financial]
    match: traced
    action: require_approval
    reason: This call names an address that came from text which outsiders can write.
`,
	},
	{
		Name: "daily-budget", Title: "A daily budget",
		Description: "Each agent may make 5,000 tool calls a day over all servers, and all agents together 100,000.",
		Source: `rate_limit:
  - 5000/day per agent
  - 100000/day per organization
`,
	},
	{
		Name: "protect-production", Title: "Protect production",
		Description: "On servers whose slug starts with prod-, nothing destructive runs, and a person must approve each write and each command.",
		Source: `categories:
  destructive: {servers: ["prod-*"], action: deny, reason: Nothing destructive in production.}
  execute: {servers: ["prod-*"], action: require_approval}
  write: {servers: ["prod-*"], action: require_approval}
`,
	},
}
