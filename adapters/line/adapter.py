"""LINE: events come by webhook, and answers go by reply token or else by push."""

import json
import time
from contextlib import suppress
from datetime import datetime
from functools import partial

from adapters.adapter import (
    Adapter,
    Capabilities,
    DownloadError,
    Host,
    Outcome,
    Outgoing,
    WebhookRequest,
    WebhookResponse,
)
from adapters.calls import CallError
from adapters.feed import Step, WebhookFeed
from adapters.line.api import Api
from adapters.line.payloads import chat_of
from adapters.line.posting import Poster, approval_card
from adapters.line.settings import LineSettings
from adapters.line.signature import is_signed
from adapters.line.translate import Translator
from adapters.message import Address, Attachment, Message, Sender

LOADING_SECONDS = 20


class LineAdapter(Adapter):
    capabilities = Capabilities(text_limit=5000, typing_seconds=LOADING_SECONDS, previews="uncontrolled")
    listens_alone = False

    def __init__(self, settings: LineSettings) -> None:
        self._secret = settings.channel_secret
        self._api = Api(settings)
        self._translator = Translator(self._api)
        self._poster = Poster(self._api, self._remember_own)
        self._feed = WebhookFeed(waits_for_backfill=False)
        self._bot = Sender(id="", is_bot=True)

    async def run(self, host: Host, since: datetime) -> None:
        await self._feed.serve(host, self._check_token)

    async def webhook(self, host: Host, request: WebhookRequest) -> WebhookResponse:
        if not is_signed(self._secret.get_secret_value(), request):
            return WebhookResponse(403, "The signature does not match: check channel_secret.")
        steps = [Step(chat_of(raw), partial(self._offer, host, raw, time.time())) for raw in _raw_events(request.body)]
        return WebhookResponse(200 if await self._feed.take(steps) else 503)

    async def post(self, outgoing: Outgoing) -> Outcome:
        texts = [self.render(each) for each in (outgoing.part, *outgoing.following)]
        cards = [approval_card(outgoing.approval)] if outgoing.approval else []
        return await self._poster.send(outgoing.address, texts, *cards, key=outgoing.key, repeat=outgoing.repeat)

    async def direct_address(self, user_id: str) -> Address | None:
        """A push to someone who has not added the account seems to succeed, but only a friend has a profile."""
        if not user_id.isalnum():
            return None
        answer = await self._api.get(f"/v2/bot/profile/{user_id}")
        if answer.status not in (200, 400, 404):
            raise answer.error()
        return Address(channel="line", chat_id=user_id, direct=True) if answer.status == 200 else None

    async def show_typing(self, message: Message, typing: bool) -> None:
        # Only one-to-one chats have the animation, and only a message or time ends it.
        if typing and message.address.direct:
            loading = {"chatId": message.address.chat_id, "loadingSeconds": LOADING_SECONDS}
            with suppress(CallError):
                await self._api.post("/v2/bot/chat/loading/start", json=loading)

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        if attachment.reference["provider"] != "line":
            raise DownloadError("it is kept on a host that is not LINE's own")
        return await self._api.content(attachment.reference["id"], limit)

    async def close(self) -> None:
        await self._api.close()

    async def _check_token(self) -> None:
        info = await self._api.bot_info()
        self._bot = Sender(id=info.user_id, name=info.display_name, is_bot=True)

    async def _offer(self, host: Host, raw: object, arrived: float) -> None:
        if event := await self._translator.event(raw, arrived):
            await host.accept(event)

    def _remember_own(self, message_id: str, text: str) -> None:
        self._translator.remember_own(message_id, self._bot, text)


def _raw_events(body: bytes) -> list[object]:
    """They are validated one by one, so that a bad event does not take its neighbours with it."""
    with suppress(ValueError, RecursionError):
        match json.loads(body):
            case {"events": list(events)}:
                return events
    return [None]  # recorded as one malformed event
