# What gives a tool a label. A rule holds for tools that only read, for those that change something, or for both if
# "for" is left out. It needs one of its "words" in the tool's name or first sentence, or a free-text parameter whose
# last word is one of its "parameters". The first rule that holds is the evidence for its labels.

- for: reading
  parameters: url urls link links website
  labels: [untrusted, outbound]
  meaning: fetches an address, which sends that address out and returns whatever is there

- words: browser browse scrape crawl webpage web_page web_search search_web internet navigate click screenshot
  labels: [untrusted, outbound]
  meaning: uses the web, which sends requests out and returns whatever is there

- for: changing
  parameters: url urls endpoint webhook to cc bcc recipient recipients email emails phone attendees
  labels: [outbound]
  meaning: sends to an address that the caller chooses

- for: changing
  words: >-
    send post publish share forward reply respond notify invite invitation upload push tweet sms email mail message
    comment issue pull_request merge_request review discussion gist ticket webhook repository repo commit release
    subscriber status_page
  labels: [outbound]
  meaning: writes where people outside the organisation may read

- for: reading
  words: >-
    issue comment pull_request merge_request review discussion gist ticket email mail inbox message thread conversation
    chat tweet post feed news notification attachment calendar invitation feedback survey log console network_request
    repository repo commit readme diff
  labels: [untrusted]
  meaning: returns text that people outside the organisation may have written
