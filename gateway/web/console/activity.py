"""The record of what admins have done."""

from starlette.requests import Request
from starlette.responses import Response

from gateway.web.console.forms import number, parameter
from gateway.web.console.frame import Frame

SHOWN = 50


async def activity(frame: Frame, request: Request) -> Response:
    name = parameter(request, "admin")
    start = number(request, "before")
    actions = await frame.store.run(lambda tx: tx.actions.latest(SHOWN + 1, admin=name, before=start))
    older = actions[SHOWN - 1].id if len(actions) > SHOWN else None
    return await frame.page(request, "activity.html", actions=actions[:SHOWN], name=name, before=start, older=older)
