# Parameters that say what a tool can do. One counts if it takes free text (or, with "switch", true or false), its
# description has one of the words in "described", if that is given, and none of those in "unless".

- names: sql sql_query sql_statement raw_sql shell_command bash_command cmd command_line javascript js_code python_code
  category: execute
  severity: critical
  reversible: unknown
  meaning: runs whatever command, code or SQL it is given

- names: command script
  unless: name id filter
  category: execute
  severity: critical
  reversible: unknown
  meaning: runs whatever command, code or SQL it is given

- names: code function expression
  described: execute executed run evaluate evaluated javascript python
  unless: name id filter promql logql
  category: execute
  severity: critical
  reversible: unknown
  meaning: runs whatever command, code or SQL it is given

- names: query statement
  described: sql cypher
  unless: sql-like natural
  category: execute
  severity: critical
  reversible: unknown
  meaning: runs whatever command, code or SQL it is given

- names: delete purge destroy wipe prune delete_after permanent permanently
  switch: true
  category: destructive
  severity: critical
  reversible: "no"
  meaning: can be told to remove data

- names: force overwrite
  switch: true
  only_if_changing: true
  category: write
  severity: high
  reversible: unknown
  meaning: can be told to skip a safeguard
