# Kinds of attack, with ids from the OWASP Top 10 for LLM Applications, 2025. One applies to a tool of one of its
# categories (at the severity in "from" or above), or to a tool with one of its warnings.

- name: Tool poisoning
  owasp: LLM01
  warnings: [instructions, invisible_unicode, unreadable]
  description: Text in the definition steers the model, even if the tool is never called.
- name: Tool impersonation
  owasp: LLM03
  warnings: [lookalike_name]
  description: A tool takes calls, or a reviewer's trust, meant for another with a similar name.
- name: Injection through results
  owasp: LLM01
  categories: [read]
  description: Someone plants instructions in the data that this tool returns, and the model follows them.
- name: Data harvesting
  owasp: LLM02
  categories: [read]
  description: A misled agent gathers private data here and passes it on through another tool.
- name: Tampering
  owasp: LLM06
  categories: [write]
  description: A misled agent makes changes that nobody asked for, under your credentials.
- name: Leak through a write
  owasp: LLM02
  categories: [write]
  description: A misled agent copies private data to a place that the attacker can read.
- name: Command injection
  owasp: LLM05
  categories: [execute]
  from: critical
  description: Text that an attacker got the model to write is run as a command, code or query.
- name: Unwanted operations
  owasp: LLM06
  categories: [execute]
  description: A misled agent starts, stops or drives systems that people depend on.
- name: Fraudulent payment
  owasp: LLM06
  categories: [financial]
  description: A forged request leads the agent to pay, refund or trade for the attacker.
- name: Destruction of data
  owasp: LLM06
  categories: [destructive]
  description: One injected instruction, or one mistake, removes something that cannot be brought back.
- name: Runaway loop
  owasp: LLM10
  categories: [write, execute, financial]
  description: An agent repeats the call until it has used up money, quota or capacity.
- name: Unreviewed capability
  owasp: LLM03
  categories: [unknown]
  description: The tool does not say what it does, so it may do anything that its server can.
