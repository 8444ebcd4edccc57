policy: |
  tools:
    refund:
      action: allow
      rate_limit:
        - {max: 10, window: 1d, per: server}
        - {max: 500, window: 1d, per: server, cost: args.amount}
    "wire_*": {rate_limit: {max: 1, window: 1d, per: agent, cost: args.amount}}
calls:
  - tool: refund
    arguments: '{"amount":19.99}'
    action: allow
    rule: tools.refund
    limits: &both [10 calls per day per server, 500 of args.amount per day per server]
    costs: [19990000]
  - {tool: refund, arguments: '{"amount":500}', action: allow, rule: tools.refund, limits: *both, costs: [500000000]}
  - {tool: refund, arguments: '{"amount":500.0000001}', action: deny, rule: tools.refund, reason: This call alone is over the limit of 500 of args.amount per day per server.}
  - {tool: refund, arguments: '{"amount":-1}', action: deny, rule: tools.refund, reason: "The cost args.amount cannot be evaluated: it is negative."}
  - {tool: refund, action: deny, rule: tools.refund, reason: 'The cost args.amount cannot be evaluated: "amount" is missing from the arguments.'}
  - {tool: wire_money, action: deny, rule: default}
