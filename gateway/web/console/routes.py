"""The console's routes. Each is put behind the sign-in here, so that none can be left out."""

from collections.abc import Callable
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gateway.admin import actions
from gateway.common.errors import GatehouseError
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError
from gateway.web.console import messages, team, waiting
from gateway.web.console.activity import activity
from gateway.web.console.frame import Frame
from gateway.web.console.overview import overview
from gateway.web.console.parts import Parts
from gateway.web.console.rules import RulesPage
from gateway.web.refusal import RefusalError
from gateway.web.signin import Endpoint


def console_routes(
    store: Store, live: LiveConfig, parts: Parts, signed_in: Callable[[Endpoint], Endpoint]
) -> list[Route]:
    frame = Frame(store, live)
    table: list[tuple[str, str, Endpoint]] = [
        ("GET", "", partial(overview, frame, parts)),
        ("GET", "/", partial(overview, frame, parts)),
        ("GET", "/messages", partial(messages.messages, frame, parts)),
        ("GET", "/messages/{id:row}", partial(messages.message, frame)),
        ("POST", "/messages/{id:row}/release", partial(waiting.by_id, frame, actions.release_message)),
        ("POST", "/messages/{id:row}/discard", partial(waiting.by_id, frame, actions.discard_message)),
        ("GET", "/waiting", partial(waiting.waiting, frame)),
        ("POST", "/pairings/approve", partial(waiting.approve_pairing, frame)),
        ("POST", "/pairings/revoke", partial(waiting.revoke_pairing, frame)),
        ("POST", "/calls/approve", partial(waiting.decide_call, frame, "approved")),
        ("POST", "/calls/deny", partial(waiting.decide_call, frame, "denied")),
        ("POST", "/deliveries/{id:row}/retry", partial(waiting.by_id, frame, actions.retry_delivery)),
        ("POST", "/deliveries/{id:row}/dismiss", partial(waiting.by_id, frame, actions.dismiss_delivery)),
        *RulesPage(frame, parts.config_watcher).routes,
        ("GET", "/agents", partial(team.agents, frame, parts)),
        ("GET", "/tools", partial(team.tools, frame, parts)),
        ("GET", "/schedules", partial(team.schedules, frame)),
        ("POST", "/schedules/{id:row}/cancel", partial(waiting.by_id, frame, actions.cancel_schedule)),
        ("GET", "/chains", partial(team.chains, frame)),
        ("GET", "/activity", partial(activity, frame)),
    ]
    return [
        Route(f"/admin{path}", signed_in(partial(_showing_refusals, frame, endpoint)), methods=[method])
        for method, path, endpoint in table
    ]


async def _showing_refusals(frame: Frame, endpoint: Endpoint, request: Request) -> Response:
    """What a command would refuse with an error is refused in the same words: on a page, or for a form as JSON."""
    try:
        return await endpoint(request)
    except RefusalError as error:
        refusal = error
    except StoreError:
        raise
    except GatehouseError as error:
        refusal = RefusalError(409, str(error), "")
    if request.method == "POST":
        return refusal.response()
    return await frame.page(request, "refusal.html", status=refusal.status, refusal=refusal)
