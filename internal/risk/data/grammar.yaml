# The small words that show where a verb stands, and whether it is meant.

# May come before a sentence's opening verb.
openers: >-
  this the a tool command function endpoint operation method it use used to is can be will allows allow lets let you
  enables users helps for when need want also batch bulk please
# Put a second verb on a level with the first.
joiners: "and or then but , /"
# Two words after which a verb is a claim about the tool, in any sentence.
announcers: it_will tool_will this_will it_also tool_also can_also will_also and_also this_also
# Put the next verb, and those joined to it, in a clause about something else.
asides: to can may could should must
# A verb and the word after it that say nothing about the tool.
idioms: start_here enables_you enables_users make_sure makes_it take_care do_not does_not
# Cancel the verbs that follow in a sentence.
negations: not never no without cannot nor neither instead
# End a verb's object.
boundaries: "to from for in on of with by at as into and or that which using via if when so , : /"
# Show that the word before is a verb and not a noun.
articles: a an the all any it them its their every each existing new
# The last word of a parameter whose choices pick what the tool does.
selectors: action operation op method command cmd subcommand verb
# The last word of a name that has no verb and names what it returns.
reports: >-
  status info information detail stats statistic history summary metric health version overview usage log metadata
  schema doc documentation guide
