"""What a chat and the admins are told about a turn that is delayed, shortened or left without an answer."""

from gateway.domain.notices.catalogue import sentence

SLOW = sentence("turns.delayed_slow", "The model is slow to respond. I am still waiting for it; /stop withdraws this.")
DELAYED = sentence(
    "turns.delayed",
    "My answer is delayed. {cause} You need not send it again: I will keep trying for {minutes:g} minutes. "
    "/stop withdraws it.",
)
OUTAGE_ALERT = sentence(
    "turns.outage_alert",
    "The model {model} is failing, and messages wait for it for up to {minutes:g} minutes. {cause} ({reason})",
)
GAVE_UP = sentence("turns.gave_up", "I have given up on this message, and it will get no answer. {cause}")
GAVE_UP_ALERT = sentence(
    "turns.gave_up_alert",
    "A message was given up, because the model {model} kept failing ({reason}). See: gatehouse explain {message_id}",
)
FAILED = sentence("turns.failed", "I could not answer that. {cause}")
NEVER_FINISHED = sentence("turns.never_finished", "I could not finish this message, although I tried several times.")
NEVER_FINISHED_ALERT = sentence(
    "turns.never_finished_alert",
    "A message was given up, because work on it was cut short again and again. See: gatehouse explain {message_id}",
)
TOO_MANY_REQUESTS = sentence(
    "turns.too_many_requests", "I stopped after {limit} model requests, the limit for one turn, without an answer."
)
STOPPED_BY_PLUGIN = sentence("turns.stopped_by_plugin", "A plugin stopped this: {reason}")
TAKEN_ALONG = sentence(
    "turns.taken_along",
    "I have dropped this request along with another message in it. Please send it again if it still stands.",
)

TOOLS_RAN = sentence("turns.tools_ran", "Part of the work was already done, and has not been undone:\n{calls}")
WITH_TOOLS_RAN = sentence("turns.with_tools_ran", "{notice}\n{tools_ran}")
CALL_DONE = sentence("turns.call_done", "- {tool} ran.")
CALL_FAILED = sentence("turns.call_failed", "- {tool} was called, and reported a failure.")
CALL_UNKNOWN = sentence("turns.call_unknown", "- {tool} was interrupted, and may or may not have taken effect.")

CUT_OFF = sentence("turns.cut_off", "(This answer was cut off here, and is incomplete.)")
LAST_TURN_SUMMARISED = sentence(
    "turns.last_turn_summarised",
    "Our last exchange was too long for the model to read again with this, so I worked from a summary of it.",
)
HISTORY_LEFT_OUT = sentence(
    "turns.history_left_out",
    "Earlier messages no longer fit the model and could not be summarised, so I answered without them.",
)
RESULTS_LEFT_OUT = sentence(
    "turns.results_left_out", "Some of my tools' results did not fit the model, so I answered without them."
)
MESSAGE_SHORTENED = sentence(
    "turns.message_shortened", "That was too long for this small model, which read only its beginning and its end."
)

STARTED_AFRESH = sentence("turns.started_afresh", "Starting afresh.")
STARTED_AFRESH_DROPPING = sentence(
    "turns.started_afresh_dropping", "Starting afresh. I have dropped the request that was still waiting."
)
SUMMARISED = sentence("turns.summarised", "Summarised.")
NOTHING_TO_SUMMARISE = sentence("turns.nothing_to_summarise", "There is nothing new to summarise.")
NOT_SUMMARISED = sentence("turns.not_summarised", "The model could not summarise it, so nothing has changed.")
