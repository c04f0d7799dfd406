"""Notices about tools, their servers and remote agents."""

from gateway.domain.notices.catalogue import sentence

RESULT_CUT = sentence(
    "tools.result_cut", "A result of {tool} was too long, so I read only its first {limit:,} characters."
)
DESCRIPTIONS_CHANGED = sentence(
    "tools.descriptions_changed",
    "The MCP server {server} has changed how it describes these tools to the model: {tools}. If you did not update it, "
    "check it.",
)
INSTRUCTIONS_CHANGED = sentence(
    "tools.instructions_changed",
    "The MCP server {server} has changed its instructions to the model. If you did not update it, check it.",
)
REMOTE_UNRESTORABLE = sentence(
    "tools.remote_unrestorable",
    "I did not send this to the remote agent {agent}: it holds {placeholders}, which is hidden for good. Please send "
    "it again without that.",
)
REMOTE_NOT_APPROVED = sentence(
    "tools.remote_not_approved", "Sending this to the remote agent {agent} was not approved, so it was not sent."
)
REMOTE_TOO_LONG = sentence(
    "tools.remote_too_long",
    "I did not send this to the remote agent {agent}: it needs approval, and is too long to be shown for that.",
)
