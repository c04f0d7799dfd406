"""What the console's pages share: the layout, the way to act, and how times and numbers are written."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode, urlsplit
from zoneinfo import ZoneInfo

import anyio
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from gateway.common.clock import now
from gateway.domain.usage import dollars
from gateway.outbound.tool_arguments import spelled
from gateway.runtime.live_config import LiveConfig
from gateway.store.actions import Admin
from gateway.store.database import Store, Transaction
from gateway.web.console.names import Names
from gateway.web.pages import TEMPLATES, render
from gateway.web.settings import ConsoleRole, includes
from gateway.web.signin import Endpoint

Routes = list[tuple[ConsoleRole, str, str, Endpoint]]
"""The least role that may use each, its method, its path after `/admin`, and its endpoint."""


class Frame:
    """Renders a page within the console's layout, and runs the action behind a button."""

    def __init__(self, store: Store, live: LiveConfig) -> None:
        self.store = store
        self.live = live

    async def page(self, request: Request, template: str, /, *, status: int = 200, **values: Any) -> Response:
        """For a template that extends `console/layout.html`."""
        waiting = await self.store.run(lambda tx: tx.browsing.for_admins().total())
        return await self.fragment(request, template, status=status, waiting_count=waiting, **values)

    async def fragment(self, request: Request, template: str, /, *, status: int = 200, **values: Any) -> Response:
        """Templates are also given `root`, with which every link begins, `admin`, `may`, `names`, `when` and `link`."""
        root = urlsplit(request.state.base_url).path
        zone = ZoneInfo(self.live.config.timezone)
        common = {
            "root": root,
            "section": request.url.path.removeprefix("/admin").lstrip("/").partition("/")[0],
            "admin": request.state.admin,
            "role": request.state.role,
            "may": partial(includes, request.state.role),
            "csrf_token": request.state.csrf_token,
            "zone": zone,
            "when": partial(_when, zone),
            "link": partial(_link, root),
        }

        def draw() -> str:
            with Names(self.store, self.live.config) as names:
                return render(f"console/{template}", names=names, **common | values)

        return HTMLResponse(await anyio.to_thread.run_sync(draw), status)

    async def act(self, request: Request, action: Callable[[Transaction, Admin], str]) -> Response:
        """Runs what a command would run, and has the page say what that would print."""
        return JSONResponse({"said": await self.store.run(lambda tx: action(tx, request.state.admin))})


def _link(root: str, path: str = "", /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{root}/admin{'/' if path else ''}{path}{'?' if given else ''}{given}"


def _when(zone: ZoneInfo, moment: datetime) -> Markup:
    local = moment.astimezone(zone)
    today = now().astimezone(zone)
    date = f"{local.day} {local:%b}" if local.year == today.year else f"{local.day} {local:%b} {local.year}"
    short = f"{local:%H:%M:%S}" if local.date() == today.date() else f"{date} {local:%H:%M}"
    element = Markup('<time datetime="{}" title="{}">{}</time>')
    return element.format(f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}", f"{local:%Y-%m-%d %H:%M:%S %Z}", short)


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return _in_units(seconds, "s")
    return _in_units(seconds / 60, "min") if seconds < 7200 else _in_units(seconds / 3600, "h")


def _in_units(amount: float, unit: str) -> str:
    return f"{round(amount, 1 if amount < 10 else None):g} {unit}"


def type_in_words(name: str) -> str:
    """`EMAIL_ADDRESS` as "Email address", and `US_SSN` as "US SSN"."""
    words = [each if _is_abbreviation(each) else each.lower() for each in name.split("_")]
    return " ".join([words[0][:1].upper() + words[0][1:], *words[1:]])


def _is_abbreviation(word: str) -> bool:
    return word == "IBAN" or (len(word) <= 3 and word not in ("TAX", "KEY"))


TEMPLATES.filters.update(
    type_in_words=type_in_words, duration=duration, number="{:,}".format, dollars=dollars, spelled=spelled
)
