"""The console's routes. Each is put behind the sign-in here, with the least role that may use it."""

from collections.abc import Callable
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from gateway.admin import actions
from gateway.common.errors import GatehouseError
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError
from gateway.web.console import messages, privacy, team, waiting
from gateway.web.console.activity import activity
from gateway.web.console.chats import ChatPages
from gateway.web.console.frame import Frame, Routes
from gateway.web.console.hidden import HiddenPages
from gateway.web.console.knowledge import knowledge
from gateway.web.console.overview import overview
from gateway.web.console.parts import Parts
from gateway.web.console.people import PeoplePages
from gateway.web.console.refused_edit import undo_refused_edit
from gateway.web.console.rules import RulesPages
from gateway.web.refusal import RefusalError
from gateway.web.settings import ConsoleRole
from gateway.web.signin import Endpoint


def console_routes(
    store: Store, live: LiveConfig, parts: Parts, signed_in: Callable[[Endpoint, ConsoleRole], Endpoint]
) -> list[Route]:
    frame = Frame(store, live)
    watcher = parts.config_watcher
    by_id = partial(partial, waiting.by_id, frame)
    table: Routes = [
        ("auditor", "GET", "", partial(overview, frame, parts)),
        ("auditor", "GET", "/", partial(overview, frame, parts)),
        ("approver", "POST", "/alerts/{id:row}/dismiss", by_id(actions.dismiss_alert)),
        ("auditor", "GET", "/messages", partial(messages.messages, frame, parts)),
        ("auditor", "GET", "/messages/{id:row}", partial(messages.message, frame)),
        ("approver", "POST", "/messages/{id:row}/release", partial(waiting.release, frame)),
        ("approver", "POST", "/messages/{id:row}/discard", by_id(actions.discard_message)),
        ("auditor", "GET", "/waiting", partial(waiting.waiting, frame)),
        ("admin", "POST", "/pairings/approve", partial(waiting.by_code, frame, actions.approve_pairing)),
        ("admin", "POST", "/pairings/deny", partial(waiting.by_code, frame, actions.deny_pairing)),
        ("approver", "POST", "/calls/approve", partial(waiting.decide_call, frame, "approved")),
        ("approver", "POST", "/calls/deny", partial(waiting.decide_call, frame, "denied")),
        ("approver", "POST", "/deliveries/{id:row}/retry", by_id(actions.retry_delivery)),
        ("approver", "POST", "/deliveries/{id:row}/dismiss", by_id(actions.dismiss_delivery)),
        *RulesPages(frame, watcher).routes,
        *HiddenPages(frame, watcher).routes,
        *ChatPages(frame, watcher).routes,
        *PeoplePages(frame, watcher).routes,
        ("admin", "POST", "/file/undo", partial(undo_refused_edit, frame, watcher)),
        ("auditor", "GET", "/knowledge", partial(knowledge, frame, parts)),
        ("auditor", "GET", "/agents", partial(team.agents, frame, parts)),
        ("auditor", "GET", "/tools", partial(team.tools, frame, parts)),
        ("auditor", "GET", "/schedules", partial(team.schedules, frame)),
        ("admin", "POST", "/schedules/{id:row}/cancel", by_id(actions.cancel_schedule)),
        ("auditor", "GET", "/chains", partial(team.chains, frame)),
        ("auditor", "GET", "/privacy", partial(privacy.privacy, frame)),
        ("auditor", "GET", "/privacy/export", partial(privacy.download, frame)),
        ("auditor", "GET", "/activity", partial(activity, frame)),
    ]
    return [
        Route(f"/admin{path}", signed_in(partial(_showing_refusals, frame, endpoint), role), methods=[method])
        for role, method, path, endpoint in table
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
