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

# The rest find a change that a tool named as a read mentions in passing.

- cues: [ing a, ing it, ing the, ing one]
  pattern: '(, |\bby |\boptionally |\bwhile )(deleting|removing|erasing|purging) (it|them|the|all|any)\b'
  category: destructive
  severity: critical
  reversible: "no"
  meaning: removes or destroys something

- cues: [optionally, supports]
  pattern: '\boptionally (delete|remove|purge)s?\b|^supports (\w+,? ){0,5}(delete|deleting|deletion)\b'
  category: destructive
  severity: critical
  reversible: "no"
  meaning: can be told to remove data

- cues: [ing a, ing it, ing the, ing one]
  pattern: '(, |\bby |\boptionally |\bwhile )(creating|saving|storing|marking|updating|moving) (it|them|one|a new)\b'
  category: write
  severity: medium
  reversible: unknown
  meaning: also makes or changes something

- cues: [creates, be created, is created, marked as]
  pattern: >-
    ^if [^,]+, (it )?creates\b|\bnew \w+ (is|will be) created\b|(^\w+|\bthey|\bit) (is|are|will be) marked as (read|seen)\b
  category: write
  severity: medium
  reversible: unknown
  meaning: also makes or changes something

- cues: [write operation, side effects, write access, in place, modifies]
  pattern: >-
    \bis a write operation|\bhas side effects|\brequires write access|^\w+ (\w+ ){1,3}in place\b|^(warning|note|caution): (this )?modifies
  category: write
  severity: medium
  reversible: unknown
  meaning: changes state, by its author's account

- cues: [disk, file, local director, local folder, local path]
  pattern: >-
    (^(download|render|capture|export)s?|\b(saving|writing) (it|them)|\b(is|are|will be) (saved|written|downloaded))( \w+){0,4} (to|into) (an? |the )?((local )?(disk|file)|local (directory|folder|path))\b
  category: write
  severity: medium
  reversible: unknown
  meaning: writes a file
