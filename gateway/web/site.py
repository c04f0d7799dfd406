"""Every route that needs a caller to be known, and who may call it."""

from collections.abc import Sequence
from functools import partial

from starlette.convertors import IntegerConvertor, register_url_convertor
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route, Router
from starlette.staticfiles import StaticFiles

from gateway.common.private_files import write_private
from gateway.runtime.daemon_lock import address_file
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store
from gateway.web.adapter import ListenerAdapter
from gateway.web.chat import ChatPage
from gateway.web.console.parts import Parts
from gateway.web.console.routes import console_routes
from gateway.web.guard import Guard
from gateway.web.messages import Identified, Messages
from gateway.web.pages import load_templates
from gateway.web.refusal import RefusalError
from gateway.web.signin import Endpoint, SignIn, bearer, same


class _RowId(IntegerConvertor):
    """Starlette's own takes any number of digits, and fails on thousands before anyone is asked to sign in."""

    regex = "[0-9]{1,100}"


register_url_convertor("row", _RowId())
_FILE = "messages/{id:row}/files/{reply:row}/{position:row}"


class Site:
    """Owns the chat page, the API, the console and the sign-in."""

    def __init__(
        self, store: Store, live: LiveConfig, url: str, public_routes: Sequence[BaseRoute], parts: Parts
    ) -> None:
        """Reads and writes files, so call it from a worker thread. `public_routes` check their own callers."""
        config = live.config
        self._url = url
        self._keys = config.api.keys
        self._sign_in = SignIn(config, store)
        self.adapters = {"web": ListenerAdapter(streaming=True), "api": ListenerAdapter(streaming=False)}
        web, api = (Messages(name, adapter, store, live) for name, adapter in self.adapters.items())
        chat = ChatPage(web.address, self.adapters["web"], store, live)
        admin = self._sign_in.required
        public = [
            Route("/api/messages", partial(self._with_key, api.post), methods=["POST"]),
            Route("/api/messages/{id:row}", partial(self._with_key, api.get)),
            Route(f"/api/{_FILE}", partial(self._with_key, api.file)),
            *public_routes,
        ]
        routes = [
            *self._sign_in.routes,
            Mount("/static", StaticFiles(packages=[("gateway.web", "static")])),
            Route("/", admin(chat.page)),
            Route("/web/events", admin(chat.events)),
            Route("/web/messages", admin(partial(_as_admin, web.post)), methods=["POST"]),
            Route("/web/messages/{id:row}", admin(partial(_as_admin, web.get))),
            Route(f"/web/{_FILE}", admin(partial(_as_admin, web.file))),
            Route("/web/older", admin(chat.older)),
            Route("/web/cost", admin(web.cost)),
            *console_routes(store, live, parts, admin),
            *public,
        ]
        self._router = Router(routes, redirect_slashes=False)
        self.routes = self._router.routes
        self.app = Guard(self._router, config.http, public)
        load_templates()
        write_private(address_file(config.data_folder), url)

    def serve_to_admins(self, path: str, endpoint: Endpoint) -> None:
        self.routes.append(Route(path, self._sign_in.required(endpoint)))

    def sign_in_link(self) -> str:
        return self._sign_in.link(self._url)

    async def _with_key(self, endpoint: Identified, request: Request) -> Response:
        given = bearer(request)
        if not (names := [name for name, key in self._keys.items() if same(given, key.get_secret_value())]):
            fix = "Send the header Authorization: Bearer KEY, with a key from [api] keys."
            raise RefusalError(401, "The key is missing or wrong.", fix, {"WWW-Authenticate": "Bearer"})
        return await endpoint(request, names[0])


async def _as_admin(endpoint: Identified, request: Request) -> Response:
    return await endpoint(request, request.state.user_id)
