"""Runs one adapter against its fake, with a host that only records."""

import hashlib
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pkgutil import resolve_name

import anyio
from aiohttp import web

from adapters.adapter import SetupError, WebhookRequest
from adapters.message import Message
from adapters.registry import BUILT_IN
from tests.platforms.loopback import LoopbackServer, changed, until


class RecordingHost(LoopbackServer):
    """`failing` makes `accept` raise, as a full disk does. `errors` is what each ended `run` raised."""

    def __init__(self, adapter):
        self.adapter = adapter
        self.commands = {"help": "What the bot can do", "new": "Start afresh"}
        self.events = []
        self.errors = []
        self.known = []
        self.connected = False
        self.catching_up = False
        self.failing = False
        self.refusals = 0

    @property
    def webhook_url(self):
        return f"{self.url}/webhook"

    @property
    def messages(self):
        """Each message once, as the gateway would keep them."""
        return list({event.key: event for event in self.events if isinstance(event, Message)}.values())

    async def message(self, containing=""):
        return await until(lambda: next((each for each in self.messages if containing in each.text), None))

    async def accept(self, event):
        changed()
        if self.failing:
            self.refusals += 1
            raise OSError("no space left on device")
        self.events.append(event)

    async def accept_page(self, events):
        for event in events:
            await self.accept(event)

    async def conversations(self):
        return self.known

    def set_connected(self, connected):
        self.connected = connected
        changed()

    def set_catching_up(self, catching_up):
        self.catching_up = catching_up
        changed()

    def pseudonym(self, private_id):
        return "anon-" + hashlib.sha256(private_id.encode()).hexdigest()[:12]

    def routes(self):
        return [web.post("/webhook", self._webhook)]

    async def _webhook(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        posted = WebhookRequest(url=self.webhook_url, headers=headers, body=await request.read())
        try:
            answer = await self.adapter.webhook(self, posted)
        except OSError:
            return web.Response(status=503)
        return web.Response(status=answer.status, text=answer.body, content_type=answer.content_type)

    async def supervise(self, since):
        while not (self.errors and isinstance(self.errors[-1], SetupError)):
            try:
                await self.adapter.run(self, since)
            except Exception as error:
                self.errors.append(error)
            self.set_connected(False)
            await anyio.sleep(0.05)  # the back-off


@asynccontextmanager
async def running(platform, *, settings=None, since=None, known=(), wait=True):
    """Yields the host, by default once the adapter has connected."""
    adapter = resolve_name(BUILT_IN[platform.name])(**(settings or platform.settings())).build()
    try:
        async with RecordingHost(adapter) as host, anyio.create_task_group() as tasks:
            platform.webhook_url = host.webhook_url
            host.known = list(known)
            tasks.start_soon(host.supervise, since or datetime.now(UTC))
            if wait:
                await until(lambda: host.connected)
            yield host
            tasks.cancel_scope.cancel()
    finally:
        await adapter.close()
