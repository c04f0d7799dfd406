"""The bot's own messages in LINE. They go by reply token, which costs no quota, and otherwise by push."""

import time
from collections.abc import Callable, Sequence

from cachetools import LRUCache

from adapters.adapter import ApprovalRequest, Delivered, Outcome, Refused
from adapters.buttons import buttons_for
from adapters.calls import CallError
from adapters.line.api import Api
from adapters.line.payloads import SendResult
from adapters.message import Address
from adapters.rest import Answer

MESSAGES_PER_CALL = 5


def approval_card(request: ApprovalRequest) -> object:
    """A template holds 240 characters, so it follows the text. Quick replies would vanish with the next message."""
    actions = [{"type": "postback", "label": label, "data": data} for label, data in buttons_for(request).items()]
    question = request.title[:240] or f"Approve request {request.code}?"
    return {
        "type": "template",
        "altText": question,
        "template": {"type": "confirm", "text": question, "actions": actions},
    }


class Poster:
    """`on_sent` is given the id and the text of each message that LINE took."""

    def __init__(self, api: Api, on_sent: Callable[[str, str], None]) -> None:
        self._api = api
        self._on_sent = on_sent
        self._spent_tokens: LRUCache[str, bool] = LRUCache(10_000)

    async def send(self, address: Address, texts: Sequence[str], *cards: object, key: str, repeat: bool) -> Outcome:
        """Posts the first of `texts`, and as many more as fit one call, since a reply token works only once."""
        texts = texts[: 1 if cards else MESSAGES_PER_CALL]
        messages = [*({"type": "text", "text": each} for each in texts), *cards]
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
            ids = [each.id for each in result.sent_messages]
            for index, message_id in enumerate(ids):
                self._on_sent(message_id, texts[min(index, len(texts) - 1)])  # a card stands for its text
            first, *following = ids[: len(texts)] or [key] * len(texts)
            return Delivered(first, tuple(following))
        if answer.status == 429 and "monthly limit" in result.message:
            return Refused("LINE's monthly quota of push messages is used up: raise it in the Official Account Manager")
        return answer.error().outcome

    async def _reply(self, address: Address, messages: object) -> Answer | None:
        """None when the address has no reply token that still works."""
        token = address.route.get("reply_token")
        if not token or token in self._spent_tokens or time.time() > float(address.route["reply_until"]):
            return None
        self._spent_tokens[token] = True
        answer = await self._api.post("/v2/bot/message/reply", json={"replyToken": token, "messages": messages})
        if answer.status == 429:
            self._spent_tokens.pop(token, None)
        return None if answer.status == 400 else answer
