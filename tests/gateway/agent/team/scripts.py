"""A model that plays several agents."""

import re
from collections import deque

from tests.platforms.model import Call, echo

PIPELINE = """
[agents.writer]
description = "Drafts notes"
next = "reviewer"
[agents.reviewer]
role = "critic"
"""


def agent_in(request):
    return re.search(r"You are the agent ([\w:-]+)", request.messages[0]["content"])[1]


def cast(model, **scripts):
    """Each agent answers from its own list, and then echoes."""
    lines = {name: deque(script) for name, script in scripts.items()}

    def play(request):
        script = lines.get(agent_in(request))
        answer = script.popleft() if script else echo
        return answer(request) if callable(answer) else answer

    model.default = play


def handoff(to="reviewer", intent="handoff", summary="First draft"):
    return Call("handoff", to=to, intent=intent, artifact_type="notes", summary=summary)


def block(to="reviewer", intent="handoff"):
    return f"---HANDOFF---\nTO: {to}\nINTENT: {intent}\nARTIFACT_TYPE: notes\nSUMMARY: First draft"
