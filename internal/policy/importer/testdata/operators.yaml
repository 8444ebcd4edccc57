version: "1"
default: deny
tools:
  eq: {rules: [{name: r, conditions: [{path: args.v, op: eq, value: "it's \"x\\"}]}]}
  neq: {rules: [{name: r, conditions: [{path: args.v, op: neq, value: -1.5}]}]}
  not_in: {rules: [{name: r, conditions: [{path: args.v, op: not_in, value: [root, admin]}]}]}
  range: {rules: [{name: r, conditions: [{path: args.v, op: gte, value: 1}, {path: args.v, op: lt, value: 3}]}]}
  regex: {rules: [{name: r, conditions: [{path: args.v, op: regex, value: '^fix/\d'}]}]}
  contains: {rules: [{name: r, conditions: [{path: args.v, op: contains, value: ok}]}]}
  exists: {rules: [{name: r, conditions: [{path: args.in.x-y.z, op: exists, value: true}]}]}
  "*": {rules: [{name: r, conditions: [{path: args.force, op: exists, value: false}]}]}
