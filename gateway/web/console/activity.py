"""The record of what admins have done."""

from starlette.requests import Request
from starlette.responses import Response

from gateway.web.console.frame import Frame, before

SHOWN = 50


async def activity(frame: Frame, request: Request) -> Response:
    name = request.query_params.get("admin", "").strip()
    start = before(request)
    actions = await frame.store.run(lambda tx: tx.actions.latest(SHOWN + 1, admin=name, before=start))
    older = actions[SHOWN - 1].id if len(actions) > SHOWN else None
    return await frame.page(request, "activity.html", actions=actions[:SHOWN], name=name, before=start, older=older)
