# Phrases in a description, matched in lower case unless a negation comes just before. A pattern is tried only on a
# sentence that holds one of its cues.

- cues: [undone, revers, recover]
  pattern: "(cannot|can't|can not) be (undone|reversed|recovered)|irreversibl[ey]|unrecoverable"
  only_if_changing: true
  category: write
  severity: high
  reversible: "no"
  meaning: cannot be undone, by its author's account

- cues: [caution, care, danger, destructive]
  pattern: 'use with (extreme |great )?(caution|care)|\bdangerous\b|(^|[^-\w])destructive (operation|action)'
  only_if_changing: true
  category: write
  severity: high
  reversible: unknown
  meaning: is one that its own author warns about

- cues: [permanently, will be]
  pattern: 'permanently (delete|remove|erase|destroy)[sd]?|(data|changes|contents?) will be (lost|deleted|erased|destroyed)'
  category: destructive
  severity: critical
  reversible: "no"
  meaning: loses data for good

- cues: [deleted, removed, erased, destroyed]
  pattern: >-
    \b((is|are) (then|also)|will (then|also) be) (deleted|removed|erased|destroyed)|\b(deleted|erased|destroyed) (afterwards|after (reading|retrieval))
  category: destructive
  severity: critical
  reversible: "no"
  meaning: removes or destroys something

- cues: [arbitrary]
  pattern: 'arbitrary (\w+ )?(commands?|code|sql|scripts?|javascript)'
  category: execute
  severity: critical
  reversible: unknown
  meaning: runs free-form commands, code or SQL

- cues: [example]
  pattern: 'example: select .+ from'
  category: execute
  severity: critical
  reversible: unknown
  meaning: runs free-form commands, code or SQL

- cues: [real money, real funds]
  pattern: real (money|funds)
  only_if_changing: true
  category: financial
  severity: critical
  reversible: "no"
  meaning: moves or commits money
