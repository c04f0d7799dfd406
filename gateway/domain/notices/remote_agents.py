"""What a chat and the admins are told about the work of a remote agent."""

from gateway.domain.notices.catalogue import sentence

PROBLEM = sentence("remote_agents.problem", "The remote agent {agent} {problem}.")
PROBLEM_WITH_REASON = sentence(
    "remote_agents.problem_with_reason", "The remote agent {agent} {problem}. It says: {reason}"
)
# Each of these completes the two sentences above.
FAILED = sentence("remote_agents.failed", "failed at the work")
DECLINED = sentence("remote_agents.declined", "declined the work")
CANCELLED = sentence("remote_agents.cancelled", "cancelled the work")
NEEDS_SIGN_IN = sentence("remote_agents.needs_sign_in", "needs a sign-in or an approval that cannot be given from here")
TIMED_OUT = sentence("remote_agents.timed_out", "did not finish within its limit of {seconds:g} seconds")
NO_CARD = sentence("remote_agents.no_card", "has no agent card at its url, or none that offers JSON-RPC or REST")
WRONG_KEY = sentence("remote_agents.wrong_key", "did not accept our key. An admin should check its api_key or headers")
MOVED = sentence("remote_agents.moved", "has moved. An admin should check its url")
HTTP_ERROR = sentence("remote_agents.http_error", "answered with HTTP {status}")
UNASKED_STREAM = sentence("remote_agents.unasked_stream", "sent a stream that was not asked for")
NOT_A2A = sentence("remote_agents.not_a2a", "refused the request, or answered with something not A2A")
UNKNOWN_TASK = sentence("remote_agents.unknown_task", "no longer knows the task")
TOO_LARGE = sentence("remote_agents.too_large", "sent an answer that is too large, or compressed")
UNREACHABLE = sentence("remote_agents.unreachable", "could not be reached")
WENT_SILENT = sentence("remote_agents.went_silent", "stopped answering, and may or may not have done the work")
NOT_IN_THE_CASE = sentence(
    "remote_agents.not_in_the_case", "was not asked, and the case has no answer for it under inputs.agents"
)
HELD = sentence("remote_agents.held", "answered, but its answer was held at the gates. The admins have been told")
DROPPED = sentence(
    "remote_agents.dropped", "answered, but its answer was dropped at the gates. The admins have been told"
)

HELD_ALERT = sentence(
    "remote_agents.held_alert", "An answer of the agent {agent} was held. See: gatehouse explain {message_id}"
)
DROPPED_ALERT = sentence(
    "remote_agents.dropped_alert", "An answer of the agent {agent} was dropped. See: gatehouse explain {message_id}"
)
INTERNAL_ERROR = sentence(
    "remote_agents.internal_error", "I could not ask the remote agent {agent}. An admin will find why in the log."
)
SAID_NOTHING = sentence("remote_agents.said_nothing", "The remote agent {agent} has finished, and said nothing.")
QUESTION = sentence(
    "remote_agents.question",
    "{agent} has a question. Your next message here goes to it, unless you /stop.\n\n{question}",
)
EMPTY_QUESTION = sentence("remote_agents.empty_question", "It needs more to go on.")
QUESTION_EXPIRED = sentence(
    "remote_agents.question_expired", "The question of {agent} was not answered in time, so I have dropped its work."
)
