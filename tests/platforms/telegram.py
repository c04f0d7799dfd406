"""The Telegram Bot API on loopback. It is polled, or posts to a webhook once one is set."""

import asyncio
import itertools
import json
import math
import time
from collections import defaultdict, deque
from contextlib import suppress

import aiohttp
from aiohttp import web

from tests.platforms.loopback import changed, until
from tests.platforms.platform import AMY, Platform, Post, Said
from tests.platforms.uploads import from_form

TOKEN = "4242:not-a-real-token"
BOT = {"id": 4242, "is_bot": True, "first_name": "Gatehouse", "username": "Gatehouse_bot"}
HANDLE = f"@{BOT['username']}"
JSON_ARGUMENTS = (
    "entities",
    "link_preview_options",
    "allowed_updates",
    "commands",
    "reply_markup",
    "reply_parameters",
    "rich_message",
)
WRITES = ("sendMessage", "sendRichMessage", "sendDocument", "sendVoice", "editMessageText")


def units(text):
    return len(text.encode("utf-16-le")) // 2


def read_rich(node):
    """What a reader sees of a rich message, with a table's cells parted by tabs."""
    match node:
        case str():
            return node
        case list():
            return "".join(map(read_rich, node))
        case {"blocks": blocks}:
            return "\n".join(map(read_rich, blocks))
        case {"cells": rows}:
            return "\n".join("\t".join(map(read_rich, row)) for row in rows)
    return read_rich(node["text"])


async def _fields(request):
    """The Bot API reads a JSON body as it does a form: a value that is not a string stands for its JSON text."""
    if request.content_type != "application/json":
        return await request.post()
    body = await request.json()
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in body.items()}


class ApiError(Exception):
    def __init__(self, status, description, **parameters):
        self.body = {"ok": False, "error_code": status, "description": description, "parameters": parameters}


class Telegram(Platform):
    """Besides the common faults it has `entities`: a 400 for a send that is formatted."""

    name = "telegram"
    features = frozenset(
        {"groups", "threads", "replies", "edits", "bots", "files", "backfill", "socket", "buttons", "reactions"}
    )

    def __init__(self):
        super().__init__()
        self.calls = defaultdict(list)
        """The arguments of each call, by method."""
        self.errors = defaultdict(deque)
        """`ApiError`s to answer the next calls of a method with."""
        self.results = defaultdict(deque)
        """The same for results, however odd."""
        self.migrated = {}
        self.unknown_methods = set()
        """As on a Bot API server of an older version."""
        self.spinning = set()
        """Presses that were not answered."""
        self.hook = {}
        self.update_ids = itertools.count(500)
        self._message_ids = itertools.count(1)
        self.clock = time.time
        """What dates a new message."""
        self._messages = {}
        self._updates = {}
        self._files = {}
        self._polls = set()
        self._posting = asyncio.Lock()

    def routes(self):
        return [web.post("/bot{token}/{method}", self._call), web.get("/file/bot{token}/files/{id}", self._download)]

    def settings(self):
        return {"token": TOKEN, "api_url": self.url}

    def wrong_settings(self):
        return self.settings() | {"token": "4242:a-revoked-token"}

    def user_id(self, person):
        return str(7000 + person.number)

    def user(self, person):
        return {"id": int(self.user_id(person)), "is_bot": person.is_bot, "first_name": person.name}

    async def say(self, person, text, *, room=None, thread=None, mention=False, reply_to=None, upload=None, **fields):
        """`fields` go into the message as they are."""
        chat = self.user_id(person) if room is None else str(-1001000000000 - room)
        chat = (thread or reply_to).chat if thread or reply_to else chat
        topic = (thread.thread or thread.id) if thread else reply_to.thread if reply_to else ""
        message = self._message(chat, topic, self.user(person))
        if reply_to:
            parent = self._messages[reply_to.chat, reply_to.id]
            message["reply_to_message"] = {key: parent[key] for key in parent if key != "reply_to_message"}
            if not topic and chat.startswith("-"):
                message["message_thread_id"] = int(reply_to.id)
        if upload:
            message |= self._attach(upload)
        self._write(message, text, mention)
        message |= fields
        said = Said(chat, topic, str(message["message_id"]))
        self._updates[said] = await self.deliver(message=message)
        return said

    async def upgrade(self, said, room):
        """Makes the message's group a supergroup, which is group number `room` from then on."""
        self.migrated[said.chat] = new_id = -1001000000000 - room
        await self.deliver(message=self._message(said.chat, "", self.user(AMY)) | {"migrate_to_chat_id": new_id})
        await self.say(AMY, "", room=room, migrate_from_chat_id=int(said.chat))

    async def press(self, person, post, label):
        self.spinning.add(press := f"9{next(self._message_ids)}")
        query = {"id": press, "from": self.user(person), "chat_instance": "1", "data": post.button_data[label]}
        said = Said(post.chat, post.thread, press)
        self._updates[said] = await self.deliver(callback_query=query | {"message": self._messages[post.chat, post.id]})
        return said

    async def react(self, person, post, emoji="👎", *, added=True):
        # Telegram's reactions have no skin tones.
        kept = [{"type": "custom_emoji", "custom_emoji_id": "1"}]
        chosen = [{"type": "emoji", "emoji": emoji[0]}]
        change = {"old_reaction": kept if added else kept + chosen, "new_reaction": kept + chosen if added else kept}
        change |= {"chat": self._messages[post.chat, post.id]["chat"], "message_id": int(post.id)}
        if "message_reaction" in (self.hook or self.calls["getUpdates"][-1])["allowed_updates"]:
            await self.deliver(message_reaction=change | {"user": self.user(person), "date": int(time.time())})

    async def edit(self, said, text, *, mention=False):
        message = self._messages[said.chat, said.id] | {"edit_date": int(time.time())}
        self._write(message, text, mention or message.get("text", "").startswith(HANDLE))
        await self.deliver(edited_message=message)

    async def redeliver(self, said):
        await self._enqueue(self._updates[said])

    async def send_malformed(self):
        await self.deliver(message={"text": "from nobody, in no chat"})

    async def send_oddities(self, person):
        await self.say(person, "", sticker={"file_id": "s", "emoji": "🦆"})
        await self.say(person, "", poll={"question": "Lunch?", "options": [{"text": "Yes"}, {"text": "No"}]})
        await self.say(person, "", hologram={"depth": 3})
        await self.say(AMY, "", room=0, new_chat_members=[self.user(person)])
        await self.deliver(telepathy={"from": self.user(person)})

    async def drop_connections(self):
        await until(lambda: self._polls)
        for transport in list(self._polls):
            transport.abort()

    async def deliver(self, **content):
        """Delivers an update with any content."""
        update = {"update_id": next(self.update_ids), **content}
        await self._enqueue(update)
        return update

    async def _enqueue(self, update):
        self.unacknowledged[update["update_id"]] = update
        changed()
        if self.hook:
            await self.post_pending()

    async def post_pending(self):
        """Posts to the webhook in order, and stops at the first update that is not taken."""
        headers = {"X-Telegram-Bot-Api-Secret-Token": self.hook["secret_token"]}
        with suppress(aiohttp.ClientError):
            async with self._posting, aiohttp.ClientSession(headers=headers, raise_for_status=True) as session:
                for number in sorted(self.unacknowledged):
                    async with session.post(self.hook["url"], json=self.unacknowledged[number]):
                        del self.unacknowledged[number]
        changed()

    def _message(self, chat, topic, sender):
        kind = {"type": "supergroup", "title": "Team"} if chat.startswith("-") else {"type": "private"}
        common = {"date": int(self.clock()), "chat": {"id": int(chat), **kind}}
        message = {"message_id": next(self._message_ids), "from": sender, **common}
        if topic:
            created = {"message_id": int(topic), "from": BOT, "forum_topic_created": {"name": "Plans"}, **common}
            message |= {"message_thread_id": int(topic), "is_topic_message": True, "reply_to_message": created}
        self._messages[chat, str(message["message_id"])] = message
        return message

    def _write(self, message, text, mention):
        captioned = message.keys() & {"voice", "photo", "document"}
        body, entities = ("caption", "caption_entities") if captioned else ("text", "entities")
        if mention:
            text = f"{HANDLE} {text}".strip()
            message[entities] = [{"type": "mention", "offset": 0, "length": len(HANDLE)}]
        elif text.startswith("/"):
            message[entities] = [{"type": "bot_command", "offset": 0, "length": units(text.split()[0])}]
        if text:
            message[body] = text

    def _attach(self, upload):
        file_id = f"file{len(self._files)}"
        size = upload.declared_size or len(upload.content)
        self._files[file_id] = upload.content, size
        file = {"file_id": file_id, "file_unique_id": file_id, "file_size": size}
        if upload.voice:
            return {"voice": file | {"duration": 3, "mime_type": upload.media_type}}
        if upload.media_type.startswith("image/"):
            return {"photo": [{"file_id": "thumbnail", "width": 90, "height": 90}, file | {"width": 800}]}
        return {"document": file | {"file_name": upload.name, "mime_type": upload.media_type}}

    async def _call(self, request):
        method = request.match_info["method"]
        form = await _fields(request)
        arguments = {name: json.loads(value) if name in JSON_ARGUMENTS else value for name, value in form.items()}
        for field in arguments.keys() & {"document", "voice"}:
            arguments["file"] = from_form(arguments.pop(field))
        self.calls[method].append(arguments)
        changed()
        try:
            if request.match_info["token"] != TOKEN:
                raise ApiError(401, "Unauthorized")
            if self.errors[method]:
                raise self.errors[method].popleft()
            if method in self.unknown_methods:
                raise ApiError(404, "Not Found")
            if method in WRITES and (wait := self.over_rate(*self._limits(arguments["chat_id"]))):
                raise ApiError(429, "Too Many Requests: retry later", retry_after=math.ceil(wait))
            if moved := self.migrated.get(arguments.get("chat_id")):
                raise ApiError(400, "Bad Request: group chat was upgraded to a supergroup", migrate_to_chat_id=moved)
            return web.json_response({"ok": True, "result": await self._answer(method, arguments, request)})
        except ApiError as error:
            return web.json_response(error.body, status=error.body["error_code"])

    def _limits(self, chat):
        """A message a second in a chat, with short bursts; twenty a minute in a group; thirty a second in all."""
        in_group = [(f"group {chat}", 20, 60)] if chat.startswith("-") else []
        return [(chat, 3, 3), *in_group, ("all", 30, 1)]

    async def _answer(self, method, arguments, request):
        if "rich_message" in arguments:
            arguments["text"] = read_rich(arguments["rich_message"])
        match method:
            case _ if self.results[method]:
                return self.results[method].popleft()
            case "getMe":
                return BOT | {"can_read_all_group_messages": True}
            case "getUpdates":
                return await self._get_updates(arguments, request.transport)
            case "sendMessage" | "sendRichMessage" | "sendDocument" | "sendVoice":
                return await self._send(arguments, request.transport)
            case "sendMessageDraft":
                if arguments["chat_id"].startswith("-") or not int(arguments["draft_id"]):
                    raise ApiError(400, "Bad Request: TEXTDRAFT_PEER_INVALID")
                if units(arguments.get("text", "")) > 4096:
                    raise ApiError(400, "Bad Request: message is too long")
            case "getChat":
                if not any(chat == arguments["chat_id"] for chat, _ in self._messages):
                    raise ApiError(400, "Bad Request: chat not found")
                return {"id": int(arguments["chat_id"]), "type": "private"}
            case "editMessageText":
                post = self._own_post(arguments, "edit")
                if (post.text, post.raw.get("entities")) == (arguments["text"], arguments.get("entities")):
                    raise ApiError(400, "Bad Request: message is not modified")
                post.button_data.clear()
                return self._show(self._messages[post.chat, post.id], post.thread, self._checked(arguments))
            case "deleteMessage":
                self._own_post(arguments, "delete").deleted = True
            case "answerCallbackQuery":
                self.spinning.discard(arguments["callback_query_id"])
            case "sendChatAction":
                self.typing.append(arguments["chat_id"])
            case "getFile":
                if self._files[arguments["file_id"]][1] > 20 * 2**20:
                    raise ApiError(400, "Bad Request: file is too big")
                return {"file_id": arguments["file_id"], "file_path": f"files/{arguments['file_id']}"}
            case "setWebhook" | "deleteWebhook":
                self.hook = arguments if method == "setWebhook" else {}
            case "getWebhookInfo":
                info = {key: self.hook[key] for key in self.hook.keys() & {"url", "last_error_date"}}
                return {"url": "", "pending_update_count": len(self.unacknowledged)} | info
            case _ if method != "setMyCommands":
                raise ApiError(404, "Not Found")
        return True

    async def _get_updates(self, arguments, transport):
        if self.hook:
            raise ApiError(409, "Conflict: can't use getUpdates method while webhook is active")
        for number in [each for each in self.unacknowledged if each < int(arguments.get("offset", 0))]:
            del self.unacknowledged[number]
        self._polls.add(transport)
        changed()
        try:
            with suppress(TimeoutError):
                await until(lambda: self.unacknowledged, int(arguments.get("timeout", 0)))
        finally:
            self._polls.discard(transport)
        return [self.unacknowledged[each] for each in sorted(self.unacknowledged)[: int(arguments.get("limit", 100))]]

    async def _send(self, arguments, transport):
        fault = self.next_fault()
        match fault and fault.kind:
            case "limit":
                raise ApiError(429, "Too Many Requests: retry later", retry_after=fault.retry_after)
            case "refuse":
                raise ApiError(403, "Forbidden: bot was blocked by the user")
            case "error":
                raise ApiError(500, "Internal Server Error")
            case "entities" if arguments.get("entities"):
                raise ApiError(400, "Bad Request: can't parse entities: unsupported entity")
            case "hang":
                await asyncio.Event().wait()
        topic = self._checked(arguments).get("message_thread_id", "")
        message = self._show(self._message(arguments["chat_id"], topic, BOT), topic, arguments)
        if fault and fault.kind == "lose":
            transport.abort()
        return message

    def _checked(self, arguments):
        text = arguments.get("text", "")
        if not (text.strip() or "file" in arguments):
            raise ApiError(400, "Bad Request: message text is empty")
        if units(text) > 4096:
            raise ApiError(400, "Bad Request: message is too long")
        if any(each["offset"] + each["length"] > units(text) for each in arguments.get("entities", ())):
            raise ApiError(400, "Bad Request: can't parse entities: an entity ends after the end of the text")
        return arguments

    def _show(self, message, topic, arguments):
        text = arguments.get("text", "")
        message |= {"text": text, "entities": arguments.get("entities", [])}
        rows = arguments.get("reply_markup", {}).get("inline_keyboard", ())
        buttons = {each["text"]: each["callback_data"] for row in rows for each in row}
        self.show(str(message["chat"]["id"]), topic, str(message["message_id"]), text, arguments, buttons)
        return message

    def _own_post(self, arguments, verb) -> Post:
        for post in self.posts:
            if (post.chat, post.id) == (arguments["chat_id"], arguments["message_id"]) and not post.deleted:
                return post
        raise ApiError(400, f"Bad Request: message to {verb} not found")

    async def _download(self, request):
        self.downloads += 1
        status = self.download_status if request.match_info["token"] == TOKEN else 401
        return web.Response(status=status, body=self._files[request.match_info["id"]][0] if status == 200 else b"")


class TelegramByWebhook(Telegram):
    features = Telegram.features - {"backfill", "socket"}

    def settings(self):
        return super().settings() | {"webhook_secret": "a-secret-for-the-webhook"}
