"""Every route that needs a caller to be known, and who may call it."""

from collections.abc import Sequence
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route, Router
from starlette.staticfiles import StaticFiles

from gateway.policy import Policy
from gateway.private_files import write_private
from gateway.running import address_file
from gateway.store.database import Store
from gateway.web.adapter import ListenerAdapter
from gateway.web.chat import ChatPage
from gateway.web.guard import Guard
from gateway.web.messages import Identified, Messages
from gateway.web.pages import load_templates
from gateway.web.refusal import RefusalError
from gateway.web.signin import SignIn, bearer, same

ADMIN = "admin"
"""The user id, and the chat id, of whoever has signed in."""


class Site:
    def __init__(self, store: Store, policy: Policy, url: str, more: Sequence[BaseRoute] = ()) -> None:
        """It blocks."""
        config, self._url = policy.config, url
        self._keys, self._sign_in = config.api.keys, SignIn(config, store.keys)
        self.adapters = {"web": ListenerAdapter(streaming=True), "api": ListenerAdapter(streaming=False)}
        web, api = (Messages(name, adapter, store, policy) for name, adapter in self.adapters.items())
        chat = ChatPage(web.address(ADMIN), self.adapters["web"], store, config.model, self._sign_in)
        admin = self._sign_in.required
        self.routes = [
            *self._sign_in.routes,
            Mount("/static", StaticFiles(packages=[("gateway.web", "static")])),
            Route("/", admin(chat.page)),
            Route("/web/events", admin(chat.events)),
            Route("/web/messages", admin(partial(web.post, user_id=ADMIN)), methods=["POST"]),
            Route("/web/messages/{id:int}", admin(partial(web.get, user_id=ADMIN))),
            Route("/api/messages", partial(self._with_key, api.post), methods=["POST"]),
            Route("/api/messages/{id:int}", partial(self._with_key, api.get)),
            *more,
        ]
        self.app = Guard(Router(self.routes, redirect_slashes=False), config.http)
        load_templates()
        write_private(address_file(config.data_folder), url)

    def sign_in_link(self) -> str:
        return self._sign_in.link(self._url)

    async def _with_key(self, endpoint: Identified, request: Request) -> Response:
        given = bearer(request)
        if not (names := [name for name, key in self._keys.items() if same(given, key.get_secret_value())]):
            fix = "Send the header Authorization: Bearer KEY, with a key from [api] keys."
            raise RefusalError(401, "The key is missing or wrong.", fix, {"WWW-Authenticate": "Bearer"})
        return await endpoint(request, names[0])
