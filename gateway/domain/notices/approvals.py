"""Requests to approve a tool call, and what an approver is told of their answer."""

from gateway.domain.notices.catalogue import sentence

QUESTION = sentence("approvals.question", "May I run {tool} with these arguments?")
APPROVE_BUTTON = sentence("approvals.approve_button", "Approve")
DENY_BUTTON = sentence("approvals.deny_button", "Deny")
ABOVE_BUTTONS = sentence("approvals.above_buttons", "Approve request {code}?")
HOW_TO_ANSWER = sentence(
    "approvals.how_to_answer", "An approver can answer within {minutes:g} minutes with: !approve {code} or !deny {code}"
)
HOW_TO_CONFIRM = sentence(
    "approvals.how_to_confirm",
    "Only the person who asked can answer, within {minutes:g} minutes, with: !approve {code} or !deny {code}",
)
SHARES_RESULT = sentence(
    "approvals.shares_result",
    "This uses your own account on {name}. What I get from it for this request may be posted in this chat, and others "
    "here can ask me about it. To keep it to yourself, deny this and ask me in a direct message.",
)
NOT_YOURS = sentence(
    "approvals.not_yours", "Only the person in whose name this would be done can approve it.", private=True
)
ADMIN_COPY = sentence("approvals.admin_copy", "It is for {requester}. {how}")
WITH_VALUES = sentence("approvals.with_values", "If these values may leave, answer once more with: !approve {code}")

TO_SERVER = sentence("approvals.to_server", "These private values would go to the server {name}: {values}")
TO_AGENT = sentence("approvals.to_agent", "These private values would go to the remote agent {name}: {values}")
TO_TOOL = sentence("approvals.to_tool", "These private values would leave this chat through {name}: {values}")
FROM_OUTSIDE = sentence(
    "approvals.from_outside", "This came from outside text that I read, and not from the sender: {addresses}"
)
MADE_UP = sentence(
    "approvals.made_up",
    "I wrote this address myself, so check what it carries: {addresses}",
)
AND_MORE = sentence("approvals.and_more", "{listed} and {count} more")

APPROVED = sentence("approvals.approved", "Approved by {by}: {tool}.")
DENIED = sentence("approvals.denied", "Denied by {by}: {tool}.")
UNKNOWN_CODE = sentence("approvals.unknown_code", "There is no request with that code.")
EXPIRED = sentence("approvals.expired", "That request has expired, so nothing more will run.")
WITHDRAWN = sentence("approvals.withdrawn", "That request was withdrawn, so nothing more will run.")
ALREADY_ANSWERED = sentence(
    "approvals.already_answered", "That request has already been answered, so nothing more will run."
)
CHECK_VALUES = sentence(
    "approvals.check_values", "Not approved yet: it sends private values, which you must see first."
)
VALUES_NOT_SHOWN = sentence(
    "approvals.values_not_shown",
    "Not approved: it sends private values, which a person must see first. Write !approve {code} in the chat that "
    "asked or in a direct message to me, or use the console.",
)
