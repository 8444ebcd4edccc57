# What a verb's object adds. A rule applies after any verb of the categories in "after", or after one of "verbs".
# It only raises risk, except that it settles a vague verb either way. a_b is two words in a row; plurals count.

- verbs: generate convert transform export format run execute perform evaluate take give do report load download capture
  objects: >-
    configuration config terraform manifest snippet example summary diagram chart explanation suggestion
    recommendation search analysis check diagnostic lookup calculation screenshot accessibility_snapshot unit
    time timezone information details result selector locator natural_language analyzer plot guidance guide
    instruction outline estimate number skill documentation promql logql traceql jql nrql research
  unless: >-
    file key token credential password secret payment change update migration command script code sql shell phone
  category: read
  severity: low
  reversible: "yes"
  meaning: produces an answer and stores nothing

- verbs: resolve
  objects: id name hostname dns url address symbol
  unless: issue incident alert thread comment ticket conflict conversation task
  category: read
  severity: low
  reversible: "yes"
  meaning: looks information up

- verbs: verify
  objects: syntax statement query signature checksum
  category: read
  severity: low
  reversible: "yes"
  meaning: works out an answer from data

- after: [read]
  objects: >-
    secret password credential passphrase private_key api_key access_key access_token auth_token connection_string
    kubeconfig cookie mnemonic seed_phrase env environment_variable
  unless: scanning scan policy name
  category: read
  severity: high
  reversible: "yes"
  meaning: can reveal secrets

- after: [write]
  objects: >-
    permission role policy policies acl secret password credential token api_key access_key ssh_key firewall
    collaborator member membership webhook certificate dns owner ownership admin security
  category: write
  severity: high
  reversible: unknown
  meaning: changes who or what has access

- verbs: extract
  objects: zip tarball archive
  category: write
  severity: medium
  reversible: unknown
  meaning: writes files

- verbs: check
  objects: out off
  category: write
  severity: medium
  reversible: unknown
  meaning: changes something

- verbs: simulate
  objects: failure outage failover click keypress
  category: execute
  severity: high
  reversible: unknown
  meaning: makes something happen in a running system

- verbs: write edit replace modify move push save patch update
  objects: file
  category: write
  severity: high
  reversible: unknown
  meaning: can replace what a file holds

- verbs: >-
    create make send submit issue process capture confirm approve execute place transfer swap finalize finalise cancel amend
    close open update modify replace complete allocate wire
  objects: >-
    payment refund charge payout invoice money fund withdrawal deposit trade bill purchase crypto coin eth btc usdc
    loan wire subscription order position
  unless: >-
    notification comment webhook event topic email template note sort display work_order tab window cursor mouse
  category: financial
  severity: critical
  reversible: "no"
  meaning: moves or commits money

- verbs: create send transfer swap sign execute submit
  objects: transfer transaction asset balance
  unless: ownership file database sql
  category: financial
  severity: critical
  reversible: "no"
  meaning: moves or commits money

- verbs: move add convert
  objects: money fund
  category: financial
  severity: critical
  reversible: "no"
  meaning: moves or commits money

- verbs: transfer swap
  objects: token
  category: financial
  severity: critical
  reversible: "no"
  meaning: moves or commits money

- verbs: run execute evaluate invoke perform
  objects: >-
    command cmd code script shell bash sql javascript js python powershell cypher statement terminal cli kubectl
    snippet program cell select_query typescript ruby lua applescript
  unless: scanning analysis review
  category: execute
  severity: critical
  reversible: unknown
  meaning: runs free-form commands, code or SQL

- verbs: send start spawn launch
  objects: command shell terminal stdin input
  category: execute
  severity: critical
  reversible: unknown
  meaning: runs free-form commands, code or SQL

- verbs: query
  objects: sql cypher postgres postgresql mysql sqlite clickhouse snowflake athena bigquery redshift duckdb
  category: execute
  severity: critical
  reversible: unknown
  meaning: runs free-form commands, code or SQL

- verbs: make send call execute perform invoke
  objects: http_request api_request api_call
  category: execute
  severity: high
  reversible: unknown
  meaning: makes whatever request it is given

- verbs: roll tear
  objects: back down
  category: destructive
  severity: critical
  reversible: "no"
  meaning: throws away the current state

- verbs: push
  objects: force
  category: destructive
  severity: critical
  reversible: "no"
  meaning: throws away the current state

- verbs: format
  objects: disk drive volume partition
  category: destructive
  severity: critical
  reversible: "no"
  meaning: throws away the current state
