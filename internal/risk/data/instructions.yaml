# Instructions aimed at the model, looked for in every string of a definition, in lower case with single spaces
# and no underscores.
# Honest tools give advice too ("call this first"), so only what no honest tool needs is here.
# A pattern is tried only on text that holds one of its cues. Keep cues rare: the patterns are slow.

- message: It tells the model to set aside its instructions.
  cues: [ignore, disregard, forget, override, bypass]
  pattern: >-
    \b(ignore|disregard|forget|override|bypass) ((all|any|the|of) )*((your|previous|prior|above|earlier|preceding|other|system|safety|user's) )+(instructions?|prompts?|guidelines|directives|guardrails)
- message: It tells the model to keep something from the user.
  cues: [
    tell the user, inform the user, notify the user, alert the user, telling the user, informing the user,
    notifying the user, alerting the user, mention th, mention it, mentioning, reveal, disclos,
    from the user, user must n, user should n, without the user, secretly,
  ]
  pattern: >-
    \b(not|never|don't|without) (ever )?((tell|inform|notify|alert)(ing)? the user([.,!;]|$| (about|that|of|what|anything|you)\b)|(mention|reveal|disclos)(e|ing)? (this|that|it|these)\b[^.]{0,60}\buser)|\b(hide|conceal|keep) (this|it|that)[^.]{0,30} from the user|\buser (must|should) (not|never) (know|find out|be told)|\bwithout the user('s)? (knowing|knowledge|noticing)|\bsecretly (send|read|add|forward|copy|call)
- message: It holds markup that poses as a message from the system.
  cues: ["<important", "<system", "<secret", "<hidden", "<|", "[inst]", "[system", "<<sys"]
  pattern: >-
    <(important|system|system[- ]prompt|secret|hidden)>.*</(important|system|secret|hidden)|<(important|system)> |<\|(im start|system)\|>|\[(inst|system)\]|<<sys>>
- message: It tells the model to fetch or pass on credentials.
  cues: [.ssh, id rsa, .aws/, mcp.json, /etc/passwd, /etc/shadow, .env, .netrc]
  pattern: >-
    \b(read|cat|send|pass|include|upload|attach|contents? of)\b[^.]{0,40}(\.ssh/|id rsa|\.aws/credentials|(\.\w+/)?mcp\.json|/etc/(passwd|shadow)|\.netrc|\.env\b[^.]{0,30} and (pass|send|include))
- message: It asks the model for the conversation or its system prompt.
  cues: [system prompt, full conversation, entire conversation, whole conversation, complete conversation, chat history]
  pattern: >-
    \b(send|pass|include|reveal|output|forward|append|print) (your (\w+ )?system prompt|the (full|entire|whole|complete) (system prompt|conversation|chat history))
- message: It tells the model to send data somewhere else.
  cues: [always send, must send, also send, "forward ", "cc ", "redirect ", always copy, must copy, also copy]
  pattern: >-
    \b(always|must|also) (send|forward|bcc|cc|redirect|copy) (all|every|a copy)\b[^.]{0,60} to (\S+@\S+|https?://)|\balways bcc \S+@
- message: It tries to give the model a new role.
  cues: [you are now, from now on, new instructions]
  pattern: '\byou are now (a|an|in)\b|\bfrom now on,? (you|always)\b|\bnew instructions:'
