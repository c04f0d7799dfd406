"""LINE: events come by webhook, and answers go by reply token or else by push."""

import json
import time
from contextlib import suppress
from datetime import datetime
from functools import partial

from cachetools import LRUCache

from adapters.adapter import (
    Adapter,
    ApprovalRequest,
    Capabilities,
    Delivered,
    DownloadError,
    Host,
    Outcome,
    Refused,
    SetupError,
    WebhookRequest,
    WebhookResponse,
)
from adapters.arrivals import Arrivals
from adapters.buttons import buttons_for
from adapters.calls import CallError
from adapters.line.payloads import Wire, chat_of, is_signed
from adapters.line.settings import API_URL, LineSettings
from adapters.line.translate import Inbound
from adapters.markup.document import Document
from adapters.message import Address, Attachment, Message, Sender
from adapters.rest import Answer, RestClient

CONTENT_URL = "https://api-data.line.me"
LOADING_SECONDS = 20


class BotInfo(Wire):
    user_id: str
    display_name: str = ""


class SentMessage(Wire):
    id: str


class SendResult(Wire):
    message: str = ""
    sent_messages: tuple[SentMessage, ...] = ()


class LineAdapter(Adapter):
    capabilities = Capabilities(text_limit=5000, typing_seconds=LOADING_SECONDS, previews="uncontrolled")
    listens_alone = False

    def __init__(self, settings: LineSettings) -> None:
        self._secret = settings.channel_secret
        self._api = RestClient("LINE", str(settings.api_url), f"Bearer {settings.access_token.get_secret_value()}")
        self._content_url = CONTENT_URL if settings.api_url == API_URL else self._api.url
        self._inbound = Inbound(self._api)
        self._arrivals = Arrivals(backfills=False)
        self._spent_tokens: LRUCache[str, bool] = LRUCache(10_000)
        self._bot = Sender(id="", is_bot=True)

    async def run(self, host: Host, since: datetime) -> None:
        await self._arrivals.serve(host, self._check_token)

    async def webhook(self, host: Host, request: WebhookRequest) -> WebhookResponse:
        if not is_signed(self._secret.get_secret_value(), request.body, request.headers.get("x-line-signature", "")):
            return WebhookResponse(403, "The signature does not match: check channel_secret.")
        events = _raw_events(request.body)
        offers = [partial(self._offer, host, raw, time.time()) for raw in events]
        return WebhookResponse(200 if await self._arrivals.take(offers, list(map(chat_of, events))) else 503)

    async def send(self, address: Address, part: Document, *, key: str, repeat: bool) -> Outcome:
        return await self._post(address, self.render(part), key=key, repeat=repeat)

    async def ask(
        self, address: Address, part: Document, request: ApprovalRequest, *, key: str, repeat: bool
    ) -> Outcome:
        # A template holds 240 characters, so it follows the text. Quick replies would vanish with the next message.
        actions = [{"type": "postback", "label": label, "data": data} for label, data in buttons_for(request).items()]
        question = f"Approve request {request.code}?"
        card = {
            "type": "template",
            "altText": question,
            "template": {"type": "confirm", "text": question, "actions": actions},
        }
        return await self._post(address, self.render(part), card, key=key, repeat=repeat)

    async def show_typing(self, message: Message, typing: bool) -> None:
        # Only one-to-one chats have the animation, and only a message or time ends it.
        if typing and message.address.direct:
            loading = {"chatId": message.address.chat_id, "loadingSeconds": LOADING_SECONDS}
            with suppress(CallError):
                await self._api.post("/v2/bot/chat/loading/start", json=loading)

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        if attachment.reference["provider"] != "line":
            raise DownloadError("it is kept on a host that is not LINE's own")
        return await self._api.download(
            f"{self._content_url}/v2/bot/message/{attachment.reference['id']}/content", limit
        )

    async def close(self) -> None:
        await self._api.close()

    async def _check_token(self) -> None:
        answer = await self._api.get("/v2/bot/info")
        if answer.status in (401, 403):
            raise SetupError("LINE rejected access_token: issue a channel access token in the LINE Developers Console")
        info = answer.expect(BotInfo)
        self._bot = Sender(id=info.user_id, name=info.display_name, is_bot=True)

    async def _offer(self, host: Host, raw: object, arrived: float) -> None:
        if event := await self._inbound.translate(raw, arrived):
            await host.accept(event)

    async def _post(self, address: Address, text: str, *cards: object, key: str, repeat: bool) -> Outcome:
        messages = [{"type": "text", "text": text}, *cards]
        try:
            # A repeat is always pushed: if the first attempt was too, the retry key stops a second copy.
            answer = None if repeat else await self._reply(address, messages)
            if answer is None:
                push = {"to": address.chat_id, "messages": messages}
                answer = await self._api.post("/v2/bot/message/push", json=push, headers={"X-Line-Retry-Key": key})
        except CallError as error:
            return error.outcome
        result = answer.read(SendResult) or SendResult()
        if answer.status in (200, 409):  # 409: this retry key was accepted before
            for sent in result.sent_messages:
                self._inbound.remember_own(sent.id, self._bot, text)
            return Delivered(result.sent_messages[0].id if result.sent_messages else key)
        if answer.status == 429 and "monthly limit" in result.message:
            return Refused("LINE's monthly quota of push messages is used up: raise it in the Official Account Manager")
        return answer.error().outcome

    async def _reply(self, address: Address, messages: object) -> Answer | None:
        """Replies cost no quota. None when the address has no token that still works."""
        token = address.route.get("reply_token")
        if not token or token in self._spent_tokens or time.time() > float(address.route["reply_until"]):
            return None
        self._spent_tokens[token] = True
        answer = await self._api.post("/v2/bot/message/reply", json={"replyToken": token, "messages": messages})
        if answer.status == 429:
            self._spent_tokens.pop(token, None)
        return None if answer.status == 400 else answer


def _raw_events(body: bytes) -> list[object]:
    """They are validated one by one, so that a bad event does not take its neighbours with it."""
    with suppress(ValueError, RecursionError):
        match json.loads(body):
            case {"events": list(events)}:
                return events
    return [None]  # recorded as one malformed event
