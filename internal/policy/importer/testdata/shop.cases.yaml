policy: shop.yaml
cases:
  - {tool: charge, arguments: {cents: 701, currency: nok}, expect: denied, reason: Charge at most}
  - {tool: charge, arguments: {currency: nok}, expect: denied, reason: Charge at most}
  - {tool: charge, arguments: {cents: 700, currency: usd}, expect: denied, reason: Crowns only}
  - {tool: charge, arguments: {cents: 700, currency: nok}, expect: allowed}
  - {tool: charge, arguments: {cents: 301, currency: sek}, agent: other, expect: rate_limited}
  - {tool: charge, arguments: {cents: 300, currency: sek}, agent: other, expect: allowed}
  - {tool: refund, times: 3, expect: allowed}
  - {tool: refund, expect: rate_limited}
  - {tool: export, times: 2, expect: allowed}
  - {tool: export, expect: rate_limited}
  - {tool: close_account, expect: denied, reason: Ask a person.}
  - {tool: drop_shop, expect: hidden}
  # The rules of "*" hold for listed and unlisted tools alike, and its limit is one count.
  - {tool: browse, arguments: {sandbox: true}, expect: denied}
  - {tool: unlisted, arguments: {sandbox: false}, expect: denied}
  - {tool: unlisted, arguments: {sandbox: null}, times: 13, expect: allowed}
  - {tool: browse, agent: third, expect: rate_limited}
  - {tool: browse, after: 61s, expect: allowed}
