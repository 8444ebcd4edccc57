# The small words that show where a verb stands, and whether it is meant.

# May come before a sentence's opening verb.
openers: >-
  this the a tool command function endpoint operation method it use used to is can be will allows allow lets let you
  enables users helps for when need want also batch bulk please user wants needs asks requests agents designed intended should
  whenever if would like an that which
# Put a second verb on a level with the first.
joiners: "and or then but , /"
# Two words after which a verb is a claim about the tool, in any sentence.
announcers: it_will tool_will this_will it_also tool_also can_also will_also and_also this_also
# Put the next verb, and those joined to it, in a clause about something else.
asides: to can may could should must
# Start a list of what a read returns, whose words are nouns unless they take an object.
examples: including includes such like
# A verb and the word after it that say nothing about the tool.
idioms: start_here make_sure makes_it take_care do_not does_not expires_after expires_in expires_at
# Cancel the verbs that follow.
negations: not never no without cannot nor neither instead
# End a verb's object.
boundaries: >-
  to from for in on of with by at as into and or that which using via if when so based including matching against
  without , : /
# Show that the word before is a verb and not a noun.
articles: a an the all any it them its their every each existing new
# The last word of a parameter whose choices pick what the tool does.
selectors: action operation op method command cmd subcommand verb
# A parameter whose choices count only if they destroy.
modes: mode
# The last word of a name that has no verb and names what it returns.
reports: >-
  status info information detail stats statistic history summary metric health version overview usage log metadata
  schema doc documentation guide guidance reference practice price balance ticker analytic insight recommendation
  availability inventory capabilities size result finding tree readme
