"""The HTTP routes of A2A: the agents' cards, and JSON-RPC and REST with their sign-in and limit on size."""

from a2a.server.context import ServerCallContext
from a2a.server.routes import create_jsonrpc_routes, create_rest_routes
from a2a.server.routes.common import DefaultServerCallContextBuilder
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route, Router
from starlette.types import Message, Receive, Scope, Send

from gateway.a2a.callers import Callers
from gateway.a2a.cards import card, exposed
from gateway.a2a.handler import Handler, RequestInfo
from gateway.runtime.live_config import LiveConfig
from gateway.web.refusal import RefusalError, read_body

MAX_BODY_BYTES = 4_000_000
CARD = "/.well-known/agent-card.json"


class _Contexts(DefaultServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        context = super().build(request)
        context.state["request_info"] = request.state.request_info
        return context


class Endpoints:
    def __init__(self, handler: Handler, callers: Callers, live: LiveConfig) -> None:
        self._callers = callers
        self._live = live
        base = "/a2a/{agent}"
        serves_0_3 = live.config.a2a.protocol_0_3
        rpc = [create_jsonrpc_routes(handler, path, _Contexts(), serves_0_3)[0] for path in (base, f"{base}/")]
        rest = Mount(base, app=Router(create_rest_routes(handler, _Contexts(), serves_0_3), redirect_slashes=False))
        self._protocol = Router([*rpc, rest], redirect_slashes=False)
        self.routes: list[BaseRoute] = [
            Route(CARD, self._card),
            Route(base + CARD, self._card),
            Route(base, self),
            Route(base + "/{rest:path}", self),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        subject = (getattr(request.state, "certificate", None) or {}).get("subject", ())
        common_name = next((value for names in subject for key, value in names if key == "commonName"), "")
        caller = await self._callers.identify(request.headers.get("authorization", ""), common_name)
        request.state.request_info = RequestInfo(caller, self._agent(request), _version(request))
        unread: list[Message] = [{"type": "http.request", "body": await read_body(request, MAX_BODY_BYTES)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._protocol(scope, replay, send)

    async def _card(self, request: Request) -> Response:
        config = self._live.config
        base_url = getattr(request.state, "base_url", "")
        tls = config.a2a.tls
        takes_bearers = config.a2a.api_keys or config.a2a.oauth
        over_tls = tls is not None and (request.url.scheme == "https" or not takes_bearers)
        if tls and over_tls:
            base_url = str(tls.public_url or f"https://{tls.listen}").rstrip("/")
        made = card(config, self._agent(request), base_url, over_tls=over_tls, for_0_3=_version(request) == "0.3")
        return JSONResponse(made, headers={"Vary": "A2A-Version"})

    def _agent(self, request: Request) -> str:
        return agent_named(self._live, request.path_params.get("agent", ""))


def _version(request: Request) -> str:
    return "1.0" if request.headers.get("a2a-version", "").startswith("1") else "0.3"


def agent_named(live: LiveConfig, name: str) -> str:
    """An empty name means the default agent."""
    if found := [each for each in exposed(live.config) if name.lower() in ("", each)]:
        return found[0]
    raise RefusalError(404, "No such agent takes A2A tasks.", "Use the address on its card.")
