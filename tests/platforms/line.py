"""LINE's Messaging API, and the webhooks that it posts."""

import base64
import hmac
import itertools
import json
import time
import uuid
from contextlib import suppress

import aiohttp
import anyio
from aiohttp import web

from tests.platforms.loopback import changed
from tests.platforms.platform import Platform, Said

SECRET = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"
TOKEN = "line+not/a/real/token="
BOT_ID = "U" + "b" * 32
BOT_NAME = "Gatehouse"


def units(text):
    return len(text.encode("utf-16-le")) // 2


def error(status, message, **more):
    return web.json_response({"message": message, **more}, status=status)


class Line(Platform):
    """Even rooms are LINE's groups, and odd ones its multi-person chats. A text and its card are one `Post`."""

    name = "line"
    features = frozenset({"groups", "replies", "edits", "deletions", "files", "reconcile", "buttons"})
    """Only pushes are reconciled: a reply, which the first part of an answer is, has no retry key."""

    def __init__(self):
        super().__init__()
        self.token = TOKEN
        self.reply_tokens = {}
        """The chat of each token that still works."""
        self.quota = 10_000
        self.names = {}
        self.profile_requests = []
        self.profiles_hang = False
        self._events = {}
        self._contents = {}
        self._retry_keys = {}
        self._ids = itertools.count(500_000_000_000_000_001)

    def settings(self):
        return {"channel_secret": SECRET, "access_token": TOKEN, "api_url": self.url}

    def wrong_settings(self):
        return self.settings() | {"access_token": "line+revoked/token="}

    def user_id(self, person):
        return f"U{person.number:032x}"

    async def say(self, person, text, *, room=None, thread=None, mention=False, reply_to=None, upload=None):
        content = {"type": "text", "text": text, "quoteToken": "q"}
        if mention:
            bot = {"type": "user", "index": 0, "length": units(BOT_NAME) + 1, "userId": BOT_ID, "isSelf": True}
            content |= {"text": f"@{BOT_NAME} {text}", "mention": {"mentionees": [bot]}}
        if reply_to:
            content["quotedMessageId"] = reply_to.id
        if upload:
            if text:  # LINE has no captions
                await self.deliver(self.event(person, content, room=room))
            content = self._upload(upload)
        event = self.event(person, content, room=room)
        await self.deliver(event)
        return Said(self.reply_chat(event), "", event["message"]["id"])

    def event(self, person, content, *, room=None):
        """A message event, not yet delivered."""
        self.names[self.user_id(person)] = person.name
        source = {"type": "user", "userId": self.user_id(person)}
        if room is not None:
            kind, prefix = ("room", "R") if room % 2 else ("group", "C")
            source |= {"type": kind, f"{kind}Id": f"{prefix}{room:032x}"}
        event = self._envelope("message", source, message={"id": str(next(self._ids))} | content)
        self.reply_tokens[event.setdefault("replyToken", uuid.uuid4().hex)] = self.reply_chat(event)
        self._events[event["message"]["id"]] = event
        return event

    def reply_chat(self, event):
        return event["source"][event["source"]["type"] + "Id"]

    async def press(self, person, post, label):
        self.names[self.user_id(person)] = person.name
        kind = {"U": "user", "C": "group", "R": "room"}[post.chat[0]]
        source = {"type": kind, f"{kind}Id": post.chat, "userId": self.user_id(person)}
        event = self._envelope(
            "postback", source, postback={"data": post.button_data[label]}, replyToken=uuid.uuid4().hex
        )
        self.reply_tokens[event["replyToken"]] = post.chat
        self._events[event["webhookEventId"]] = event
        await self.deliver(event)
        return Said(post.chat, "", event["webhookEventId"])

    async def edit(self, said, text):
        old = self._events[said.id]
        content = {"id": said.id, "type": "text", "text": text, "quoteToken": "q"}
        await self.deliver(self._envelope("messageEdited", old["source"], message=content))

    async def delete(self, said):
        self._contents[said.id] = None
        await self.deliver(self._envelope("unsend", self._events[said.id]["source"], unsend={"messageId": said.id}))

    async def redeliver(self, said):
        await self.deliver(self._events[said.id] | {"deliveryContext": {"isRedelivery": True}})

    async def send_malformed(self):
        await self.deliver(self._envelope("message", {"type": "user"}, message={"type": "text"}))

    async def send_oddities(self, person):
        source = {"type": "user", "userId": self.user_id(person)}
        await self.deliver(
            self._envelope("follow", source, follow={"isUnblocked": False}),
            self._envelope("teleport", source),
            self.event(person, {"type": "poll", "question": "Lunch?"}),
        )

    async def drop_connections(self):
        """There is no connection to drop."""

    async def deliver(self, *events):
        """Returns the webhook's status, or None if nothing answered."""
        self.unacknowledged |= {event["webhookEventId"]: event for event in events}
        status = await self.post(json.dumps({"destination": BOT_ID, "events": events}).encode())
        if status == 200:
            for event in events:
                self.unacknowledged.pop(event["webhookEventId"], None)
        changed()
        return status

    async def post(self, body, secret=SECRET):
        signature = base64.b64encode(hmac.digest(secret.encode(), body, "sha256")).decode()
        headers = {"X-Line-Signature": signature, "Content-Type": "application/json; charset=utf-8"}
        with suppress(aiohttp.ClientError):
            async with aiohttp.request("POST", self.webhook_url, data=body, headers=headers) as response:
                return response.status

    def _envelope(self, kind, source, **fields):
        return {
            "type": kind,
            "mode": "active",
            "timestamp": int(time.time() * 1000),
            "source": source,
            "webhookEventId": f"01J{next(self._ids):023d}",
            "deliveryContext": {"isRedelivery": False},
            **fields,
        }

    def _upload(self, upload):
        content = {"id": str(next(self._ids))}
        self._contents[content["id"]] = upload
        if upload.voice:
            return content | {"type": "audio", "duration": 2000, "contentProvider": {"type": "line"}}
        if upload.media_type.startswith("image/"):
            return content | {"type": "image", "quoteToken": "q", "contentProvider": {"type": "line"}}
        size = upload.declared_size or len(upload.content)
        return content | {"type": "file", "fileName": upload.name, "fileSize": size}

    def routes(self):
        def authorised(handler):
            async def handle(request):
                if request.headers.get("Authorization") != f"Bearer {self.token}":
                    return error(401, "Authentication failed. Confirm that the access token is valid.")
                return await handler(request)

            return handle

        return [
            web.get("/v2/bot/info", authorised(self._info)),
            web.get("/v2/bot/channel/webhook/endpoint", authorised(self._endpoint)),
            web.get("/v2/bot/profile/{user}", authorised(self._profile)),
            web.get("/v2/bot/{kind:group|room}/{chat}/member/{user}", authorised(self._profile)),
            web.get("/v2/bot/message/{id}/content", authorised(self._content)),
            web.post("/v2/bot/message/{how:reply|push}", authorised(self._send)),
            web.post("/v2/bot/chat/loading/start", authorised(self._loading)),
        ]

    async def _info(self, request):
        info = {"userId": BOT_ID, "basicId": "@123abcde", "displayName": BOT_NAME}
        return web.json_response(info | {"chatMode": "bot", "markAsReadMode": "auto"})

    async def _endpoint(self, request):
        if not self.webhook_url:
            return error(404, "Webhook endpoint not found")
        return web.json_response({"endpoint": self.webhook_url, "active": True})

    async def _profile(self, request):
        self.profile_requests.append(request.path)
        changed()
        if self.profiles_hang:
            await anyio.sleep_forever()
        user = request.match_info["user"]
        if user not in self.names:
            return error(404, "Not found")
        return web.json_response({"userId": user, "displayName": self.names[user]})

    async def _content(self, request):
        self.downloads += 1
        if self.download_status != 200:
            return web.Response(status=self.download_status)
        if (upload := self._contents[request.match_info["id"]]) is None:
            return error(410, "The content is gone")
        return web.Response(body=upload.content, content_type=upload.media_type)

    async def _loading(self, request):
        body = await request.json()
        if not body["chatId"].startswith("U") or body.get("loadingSeconds", 20) not in range(5, 61, 5):
            return error(400, "The request body has 1 error(s)")
        self.typing.append(body["chatId"])
        return web.json_response({}, status=202)

    async def _send(self, request):
        body = await request.json()
        pushed = request.match_info["how"] == "push"
        retry_key = request.headers.get("X-Line-Retry-Key")
        texts = [each["text"] for each in body["messages"] if each["type"] == "text"]
        cards = body["messages"][len(texts) :]
        if not 0 < len(body["messages"]) <= 5:
            return error(400, "The request body has 1 error(s)")
        if self.over_rate((request.path, 2000, 1)):
            return error(429, "The API rate limit has been exceeded. Try again later.")
        if any(units(card["template"]["text"]) > 240 or len(card["template"]["actions"]) != 2 for card in cards):
            return error(400, "The request body has 1 error(s)")
        if not all(0 < units(each) <= 5000 for each in texts) or (retry_key and not pushed):
            return error(400, "The request body has 1 error(s)")
        if retry_key and uuid.UUID(retry_key) in self._retry_keys:
            sent = self._retry_keys[uuid.UUID(retry_key)]
            return error(409, "The retry key is already accepted", sentMessages=sent)
        if not pushed and body["replyToken"] not in self.reply_tokens:
            return error(400, "Invalid reply token")
        if pushed and not self.quota:
            return error(429, "You have reached your monthly limit.")

        fault = self.next_fault()
        match fault and fault.kind:
            case "limit":
                return error(429, "The API rate limit has been exceeded. Try again later.")
            case "refuse":
                return error(403, "Access to this API is not available for your account")
            case "error":
                return error(500, "Internal server error")
            case "hang":
                await anyio.sleep_forever()

        sent = [{"id": str(next(self._ids)), "quoteToken": "q"} for _ in body["messages"]]
        chat = body["to"] if pushed else self.reply_tokens.pop(body["replyToken"])
        self.quota -= pushed
        if retry_key:
            self._retry_keys[uuid.UUID(retry_key)] = sent
        buttons = {each["label"]: each["data"] for card in cards for each in card["template"]["actions"]}
        for each, text in zip(sent, texts, strict=False):
            self.show(chat, "", each["id"], text, body, buttons)
        if fault:
            request.transport.abort()
        return web.json_response({"sentMessages": sent})
