version: "1"
description: A shop
hide: [drop_shop]
tools:
  charge:
    rules:
      - name: small charges
        conditions: [{path: args.cents, op: lte, value: 700}, {path: args.cents, op: gt, value: 0}]
        on_deny: Charge at most 7.00.
      - name: daily total
        conditions: [{path: state.charge.total, op: lte, value: 1000}]
        state: {counter: total, window: day, increment_from: args.cents}
      - name: currencies
        conditions: [{path: args.currency, op: in, value: [nok, sek]}]
        on_deny: Crowns only.
  refund:
    rules:
      - name: a few a day
        conditions: [{path: state.refund.n, op: lt, value: 4}]
        state: {counter: n, window: day}
  export:
    rules:
      - name: weighs four
        conditions: [{path: state.export.n, op: lte, value: 10}]
        state: {counter: n, window: hour, increment: 4}
  close_account:
    rules: [{name: never, action: deny, on_deny: Ask a person.}]
  browse:
    rules: []
  "*":
    rules:
      - name: no test mode
        conditions: [{path: args.sandbox, op: exists, value: false}]
      - {name: all tools, rate_limit: 20/minute}
