"""The pages on which a person signs in to their own account on an MCP server. Anyone may reach them.

The link works once, and binds the sign-in to the browser that used it. That browser is then shown a code, which the
person must type in chat: see `gateway/inbound/sign_ins.py`.
"""

import logging
import secrets
from dataclasses import dataclass
from importlib.resources import files
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from adapters.message import Address
from gateway.agent.mcp.personal import SIGN_IN_MINUTES, PersonalServers
from gateway.domain.language.wording import Wording
from gateway.domain.notices import accounts as notices
from gateway.domain.notices.catalogue import Notice
from gateway.inbound.sign_ins import give_up
from gateway.store.accounts import Account, State
from gateway.store.database import Store, Transaction
from gateway.web.pages import TEMPLATES

COOKIE = "gatehouse_sign_in"
_CODE_LETTERS = "abcdefghjkmnpqrstuvwxyz"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Visit:
    server: str
    wording: Wording
    language: str
    account: Account | None = None
    person: str = ""

    def page(self, text: Notice, status: int = 200, *, action: Notice | None = None, **parts: str) -> Response:
        """`action` labels a link to `url`, or without one a button that posts to this page."""
        page = TEMPLATES.get_template("account.html").render(
            language=self.language,
            title=self.wording.text(notices.PAGE_TITLE(server=self.server), self.language),
            text=self.wording.text(text, self.language),
            action=self.wording.text(action, self.language) if action else "",
            **{"url": "", "command": "", **parts},
        )
        return HTMLResponse(page, status)


class AccountPages:
    def __init__(self, store: Store, servers: PersonalServers) -> None:
        """Reads a file, so call it from a worker thread."""
        self._store = store
        self._servers = servers
        self._style = files("gateway.web").joinpath("static/account.css").read_bytes()
        self.routes = [
            Route("/accounts/style.css", self._stylesheet),
            Route("/accounts/{server}/link/{secret}", self._link, methods=["GET", "POST"]),
            Route("/accounts/{server}/callback", self._callback),
        ]

    async def _stylesheet(self, _: Request) -> Response:
        return Response(self._style, media_type="text/css")

    async def _link(self, request: Request) -> Response:
        """Only a POST uses the link up, since chat apps and mail scanners fetch what they are shown."""
        visit = await self._visit(request, "invited", request.path_params["secret"])
        if (account := visit.account) is None:
            return visit.page(notices.PAGE_USED(), 404)
        if request.method != "POST":
            meant_for = notices.PAGE_FOR(person=visit.person, platform=account.channel.capitalize())
            return visit.page(meant_for, action=notices.PAGE_START())
        browser = secrets.token_urlsafe(32)
        if (opened := await self._store.run(lambda tx: tx.accounts.advance(account, "opened", browser))) is None:
            return visit.page(notices.PAGE_USED(), 404)
        own = await self._servers.open(opened)
        try:
            url = await own.authorization_url(browser)
        except Exception as error:
            return await self._failed(visit, opened, error)
        # A link and not a redirect, because the server chose the address and the person should see where it leads.
        go_on = notices.PAGE_GO_ON(host=urlsplit(url).hostname or "")
        response = visit.page(notices.PAGE_COME_BACK(), action=go_on, url=url)
        here = urlsplit(self._servers.url(account.server, ""))
        secure = here.scheme == "https"
        response.set_cookie(COOKIE, browser, SIGN_IN_MINUTES * 60, path=here.path, secure=secure, httponly=True)
        return response

    async def _callback(self, request: Request) -> Response:
        browser = request.cookies.get(COOKIE, "")
        visit = await self._visit(request, "opened", browser)
        if (account := visit.account) is None:
            return visit.page(notices.PAGE_OTHER_BROWSER(), 403)
        own = await self._servers.open(account)
        try:
            await own.finish_authorization(request.url.query, browser)
        except Exception as error:
            return await self._failed(visit, account, error)
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))
        if await self._store.run(lambda tx: tx.accounts.advance(account, "authorized", code)) is None:
            return visit.page(notices.PAGE_OTHER_BROWSER(), 403)
        return visit.page(notices.PAGE_CODE(person=visit.person), command=f"!connect {code}")

    async def _failed(self, visit: _Visit, account: Account, error: Exception) -> Response:
        from gateway.agent.mcp.faults import worded

        log.warning("MCP server %s: a person's sign-in failed: %s", account.server, worded(error, account.server))
        await self._store.run(lambda tx: give_up(tx, account))
        return visit.page(notices.PAGE_FAILED(), 400)

    async def _visit(self, request: Request, state: State, secret: str) -> _Visit:
        server = request.path_params["server"] if request.path_params["server"] in self._servers.settings else "…"
        of_browser = [each.partition(";")[0] for each in request.headers.get("accept-language", "").split(",")]

        def read(tx: Transaction) -> _Visit:
            wording = tx.languages.wording
            account = tx.accounts.with_secret(state, secret)
            if account is None or account.server != server:
                return _Visit(server, wording, wording.choose(*of_browser))
            language = tx.languages.of_person(Address(channel=account.channel, chat_id=""), account.user_id)
            entry = tx.directory.get("person", account.channel, account.user_id)
            person = f"{entry.name} ({account.user_id})" if entry and entry.name else account.user_id
            return _Visit(server, wording, language, account, person)

        return await self._store.run(read, durable=False)
