"""A fake for Slack: the Web API, Socket Mode, events over HTTP and the file host."""

import asyncio
import hmac
import html
import itertools
import json
import re
import time
from collections import defaultdict, deque
from contextlib import suppress
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from tests.platforms.loopback import changed
from tests.platforms.platform import AMY, BEN, ROBOT, Platform, Said
from tests.platforms.slack_history import SlackMembership
from tests.platforms.slack_interactions import MANIFEST, TEAM, SlackInteractions
from tests.platforms.slack_messages import SlackMessages
from tests.platforms.slack_tiers import Tiers
from tests.platforms.uploads import SlackUploads

BOT_TOKEN = "xoxb-not-a-real-token"
APP_TOKEN = "xapp-not-a-real-token"
SIGNING_SECRET = "not-a-real-secret"
BOT_USER = "UBOT"
BOT_ID = "BBOT"
AGENT_SCOPE = "assistant:write"


def signed(body, secret=SIGNING_SECRET, age=0):
    timestamp = str(int(time.time() - age))
    digest = hmac.new(secret.encode(), f"v0:{timestamp}:".encode() + body, "sha256").hexdigest()
    return {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={digest}"}


class Slack(SlackInteractions, Platform):
    """What is said while no socket is open is only in the history."""

    name = "slack"
    features = frozenset(
        {"groups", "threads", "edits", "deletions", "bots", "files", "backfill", "socket", "reconcile", "buttons"}
    ) | {"reactions"}
    webhook = False

    def __init__(self):
        super().__init__()
        self.history = defaultdict(dict, {f"CROOM{room}": {} for room in range(4)})
        self.users = {BOT_USER: {"team_id": TEAM, "is_bot": True, "profile": {"display_name": "Gatehouse"}}}
        self.groups = {}
        self.files = {}
        self.identity = {}
        self.calls = []
        """The method, arguments and monotonic time of each call."""
        self.errors = defaultdict(deque)
        """By method, how its next calls end: an error code, seconds of Retry-After, or None for success."""
        self.stalled = set()
        """Methods that never answer."""
        self.page_size = 200
        self.scopes = json.loads(MANIFEST.read_text())["oauth_config"]["scopes"]["bot"]
        """Those of the installed app. They are reported, but not enforced."""
        self.scopes.remove(AGENT_SCOPE)
        self.tiers = Tiers()
        self.messages = SlackMessages(self, BOT_USER, BOT_ID)
        self.views = []
        self.prompts = {}
        self.titles = {}
        self.sockets = []
        self.opened = 0
        self.pings = 0
        self.frozen = set()
        """Sockets that stay open, but deliver nothing and answer no ping."""
        self.reactions = set()
        self.statuses = {}
        self.responses = []
        self.uploads = SlackUploads(self, {"user": BOT_USER, "bot_id": BOT_ID})
        self.membership = SlackMembership(self)
        self._serial = itertools.count(1)
        self._clock = 0
        self._payloads = {}
        for person in (AMY, BEN, ROBOT):
            self.user_id(person)

    @property
    def is_agent(self):
        return AGENT_SCOPE in self.scopes

    def add_agent_view(self):
        """Call it before the adapter signs in."""
        self.scopes = [*self.scopes, AGENT_SCOPE]

    def routes(self):
        return [
            web.post("/api/{method}", self._call),
            web.get("/socket", self._serve),
            web.get("/files/{file}", self._download),
            web.post("/upload/{file}", self.uploads.receive),
            web.post("/response", self._respond),
        ]

    def settings(self):
        way_in = {"signing_secret": SIGNING_SECRET} if self.webhook else {"app_token": APP_TOKEN}
        return {"bot_token": BOT_TOKEN, "api_url": f"{self.url}/api/", **way_in}

    def wrong_settings(self):
        return self.settings() | {"bot_token": "xoxb-a-wrong-token"}

    def user_id(self, person):
        profile = {"team_id": TEAM, "is_bot": person.is_bot, "profile": {"display_name": person.name}}
        self.users.setdefault(user := f"UPERSON{person.number}", profile)
        return user

    async def say(self, person, text, *, room=None, thread=None, mention=False, reply_to=None, upload=None):
        text = re.sub(r"[\w.+-]+@[\w-]+(\.[\w-]+)+", r"<mailto:\g<0>|\g<0>>", html.escape(text, quote=False))
        fields = {"subtype": "file_share", "files": [self.upload(upload)]} if upload else {}
        text = f"<@{BOT_USER}> {text}" if mention else text
        return await self.write(person, text, room=room, thread=thread or reply_to, **fields)

    async def write(self, person, text, *, room=None, thread=None, envelope=None, **fields):
        """Like `say`, but with Slack's own markup and fields. `room` may be a chat's id."""
        chat = f"DPERSON{person.number}" if room is None else room if isinstance(room, str) else f"CROOM{room}"
        fields = {"user": self.user_id(person), "text": text} | ({"bot_id": "BOTHER"} if person.is_bot else {}) | fields
        chat, root = (thread.chat, thread.thread or thread.id) if thread else (chat, "")
        ts = await self.publish(chat, root, fields, envelope)
        return Said(chat, root or ("" if chat.startswith("D") and not self.is_agent else ts), ts)

    def upload(self, upload):
        file = f"F{next(self._serial)}"
        details = {"id": file, "name": upload.name, "mimetype": upload.media_type}
        details |= {
            "size": upload.declared_size or len(upload.content),
            "url_private_download": f"{self.url}/files/{file}",
        }
        self.files[file] = (details | ({"subtype": "slack_audio"} if upload.voice else {}), upload.content)
        return self.files[file][0]

    async def edit(self, said, text):
        await self.change(said, text=html.escape(text, quote=False), edited={"ts": self._stamp()})

    async def change(self, said, **fields):
        old = self.history[said.chat][said.id]
        new = self.history[said.chat][said.id] = old | fields
        await self._notice(said.chat, subtype="message_changed", message=new, previous_message=old)

    async def delete(self, said):
        old = self.history[said.chat].pop(said.id)
        await self._notice(said.chat, subtype="message_deleted", deleted_ts=said.id, previous_message=old)

    async def delete_room(self, said):
        del self.history[said.chat]
        await self.emit({"type": "channel_deleted", "channel": said.chat})

    async def redeliver(self, said):
        await self.deliver(self._payloads[said.id], retry_attempt=1)

    async def send_malformed(self):
        await self.emit({"type": "message", "text": "no chat, no author, no time"})

    async def send_oddities(self, person):
        await self._notice("CROOM0", subtype="channel_join", user=self.user_id(person), text="has joined")
        await self.emit({"type": "reaction_added", "user": self.user_id(person), "reaction": "tada"})
        await self.emit({"type": "hologram_shared", "user": {"id": self.user_id(person)}})
        await self.deliver({"type": "block_actions", "actions": [{"action_id": "vote"}]}, "interactive")

    async def react(self, person, post, emoji="👎", *, added=True):
        event = {"type": "reaction_added" if added else "reaction_removed", "user": self.user_id(person)}
        event |= {"reaction": {"👎": "-1", "👎🏽": "-1::skin-tone-4", "👍": "+1"}[emoji], "event_ts": self._stamp()}
        item = {"type": "message", "channel": post.chat, "ts": post.id}
        await self.emit(event | {"item": item, "item_user": self.history[post.chat][post.id]["user"]})

    async def drop_connections(self):
        for socket in list(self.sockets):
            await socket.close()

    async def emit(self, event, envelope=None):
        payload = {"type": "event_callback", "team_id": TEAM, "event_id": f"Ev{next(self._serial)}", "event": event}
        payload |= {"is_ext_shared_channel": False, **(envelope or {})}
        self._payloads.setdefault(event.get("ts"), payload)
        await self.deliver(payload)

    async def deliver(self, payload, kind="events_api", **more):
        key = (self.webhook and payload.get("event_id")) or f"envelope-{next(self._serial)}"
        if self.webhook and self.webhook_url:
            self.unacknowledged[key] = payload
            form = {"slash_commands": payload, "interactive": {"payload": json.dumps(payload)}}.get(kind)
            body = (urlencode(form) if form else json.dumps(payload)).encode()
            with suppress(aiohttp.ClientError):
                async with aiohttp.request("POST", self.webhook_url, data=body, headers=signed(body)) as response:
                    if response.ok:
                        self.unacknowledged.pop(key, None)
        elif self.sockets:
            self.unacknowledged[key] = {"type": kind, "envelope_id": key, "payload": payload, **more}
            await self.push(self.unacknowledged[key])
        changed()

    async def push(self, frame):
        if self.sockets and self.sockets[-1] not in self.frozen:
            with suppress(ConnectionError):
                await self.sockets[-1].send_json(frame)

    def called(self, method):
        return [arguments for name, arguments, _ in self.calls if name == method]

    def _stamp(self):
        self._clock = max(self._clock + 1, time.time_ns() // 1000)
        return f"{self._clock // 10**6}.{self._clock % 10**6:06}"

    async def _notice(self, chat, **fields):
        await self.emit({"type": "message", "channel": chat, "ts": self._stamp(), **fields})

    async def publish(self, chat, root, fields, envelope=None):
        ts = self._stamp()
        message = self.history[chat][ts] = {"type": "message", "ts": ts, "team": TEAM, **fields}
        if root:
            message["thread_ts"] = root
        if parent := self.history[chat].get(root):
            parent |= {"thread_ts": root, "latest_reply": ts}
            message["parent_user_id"] = parent.get("user")
        event = message | {"channel": chat, "channel_type": {"D": "im", "G": "mpim"}.get(chat[0], "channel")}
        await self.emit(event, envelope)
        if f"<@{BOT_USER}>" in message["text"] and not chat.startswith("D"):
            await self.emit(message | {"type": "app_mention", "channel": chat}, envelope)
        return ts

    async def _serve(self, request):
        socket = web.WebSocketResponse(autoping=False, timeout=0.1)
        await socket.prepare(request)
        self.sockets.append(socket)
        self.opened += 1
        try:
            await socket.send_json({"type": "hello"})
            for envelope in list(self.unacknowledged.values()):
                if envelope["type"] != "interactive":  # Slack never retries a press
                    await self.push(envelope | {"retry_attempt": 1})
            changed()
            async for frame in socket:
                if frame.type == web.WSMsgType.PING and socket not in self.frozen:
                    self.pings += 1
                    await socket.pong(frame.data)
                elif frame.type == web.WSMsgType.TEXT:
                    self.unacknowledged.pop(frame.json()["envelope_id"], None)
                changed()
        except ConnectionError:
            pass
        finally:
            self.sockets.remove(socket)
        return socket

    async def _call(self, request):
        method = request.match_info["method"]
        arguments = dict(await request.post())
        self.calls.append((method, arguments, time.monotonic()))
        changed()
        if request.headers.get("Authorization") != f"Bearer {APP_TOKEN if method.startswith('apps.') else BOT_TOKEN}":
            return _failure("invalid_auth")
        if self.errors[method] and (error := self.errors[method].popleft()):
            return _failure(error)
        if wait := self.tiers.wait_before(method, arguments.get("channel")):
            return _failure(wait)
        fault = self.next_fault() if method in ("chat.postMessage", "files.completeUploadExternal") else None
        match fault and fault.kind:
            case "limit":
                return _failure(fault.retry_after)
            case "refuse":
                return _failure("is_archived")
            case "error":
                return web.Response(status=500, text="Server error")
        if method in self.stalled or (fault and fault.kind == "hang"):
            await asyncio.Event().wait()
        result = await self._answer(method, arguments)
        if fault:
            request.transport.abort()
        scopes = {"x-oauth-scopes": ",".join(self.scopes)}
        return (
            _failure(result) if isinstance(result, str) else web.json_response({"ok": True, **result}, headers=scopes)
        )

    async def _answer(self, method, arguments):
        chat = arguments.get("channel", "")
        ts = arguments.get("ts")
        match method:
            case "auth.test":
                return {"team_id": TEAM, "user_id": BOT_USER, "bot_id": BOT_ID} | self.identity
            case "apps.connections.open":
                return {"url": f"{self.url.replace('http', 'ws')}/socket"}
            case "usergroups.list":
                return {"usergroups": [{"id": group, "users": users} for group, users in self.groups.items()]}
            case "users.info":
                user = self.users.get(arguments["user"])
                hidden = {} if arguments.get("include_locale") == "true" else {"locale": None}
                return "user_not_found" if user is None else {"user": user | hidden}
            case "files.info":
                return {"file": self.files[arguments["file"]][0]}
            case _ if method in self.uploads.METHODS:
                return await self.uploads.answer(method, arguments, self.publish)
            case _ if method in self.membership.METHODS:
                return self.membership.answer(method, arguments, self._page)
            case "conversations.history" | "conversations.replies":
                return self._read(chat, ts, arguments) if chat in self.history else "channel_not_found"
            case _ if method.startswith("chat."):
                return await self.messages.answer(method, arguments)
            case "conversations.open":
                return (
                    {"channel": {"id": f"D{arguments['users'][1:]}"}}
                    if arguments["users"] in self.users
                    else "user_not_found"
                )
            case "views.open":
                self.views.append(json.loads(arguments["view"]))
            case "agents.sessions.setStatus" | "assistant.threads.setSuggestedPrompts" if not self.is_agent:
                return "not_authorized"
            case "assistant.threads.setSuggestedPrompts":
                self.prompts[arguments["channel_id"]] = [each["message"] for each in json.loads(arguments["prompts"])]
            case "reactions.add":
                self.reactions.add((chat, arguments["timestamp"], arguments["name"]))
                self.typing.append(chat)
            case "reactions.remove":
                self.reactions.discard((chat, arguments["timestamp"], arguments["name"]))
            case "agents.sessions.setStatus":
                self.titles.setdefault(arguments["thread_ts"], arguments.get("title"))
                self.statuses[arguments["thread_ts"]] = arguments["status"]
                self.typing += [arguments["channel_id"]] if arguments["status"] == "processing" else []
            case _:
                return "unknown_method"
        return {}

    def _read(self, chat, root, arguments):
        oldest = float(arguments.get("oldest", 0))
        latest = float(arguments.get("latest", "inf"))
        hidden = {} if arguments.get("include_all_metadata") == "true" else {"metadata": None}
        ends = (oldest, latest) if arguments.get("inclusive") == "true" else ()
        times = [ts for ts in self.history[chat] if oldest < float(ts) < latest or float(ts) in ends]
        found = [self.history[chat][ts] | hidden for ts in times]
        if not root:
            top = list(filter(_is_top_level, reversed(found)))
            return self._page("messages", top, arguments)
        if root not in self.history[chat]:
            return "thread_not_found"
        page = self._page(
            "messages", [each for each in found if each.get("thread_ts") == root != each["ts"]], arguments
        )
        return page | {"messages": [self.history[chat][root] | hidden, *page["messages"]]}

    def _page(self, key, items, arguments):
        start = int(arguments.get("cursor", 0))
        end = start + min(int(arguments.get("limit", 100)), self.page_size)
        return {key: items[start:end], "response_metadata": {"next_cursor": str(end) if end < len(items) else ""}}

    async def _download(self, request):
        self.downloads += 1
        if (
            request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}"
            or request.match_info["file"] not in self.files
        ):
            return web.Response(text="<!DOCTYPE html><title>Sign in</title>", content_type="text/html")
        return web.Response(body=self.files[request.match_info["file"]][1], status=self.download_status)

    async def _respond(self, request):
        self.responses.append(await request.json())
        return web.Response(text="ok")


class SlackByWebhook(Slack):
    features = Slack.features - {"socket"}
    webhook = True


def _is_top_level(message):
    return message.get("thread_ts") in (None, message["ts"]) or message.get("subtype") == "thread_broadcast"


def _failure(error):
    if isinstance(error, str):
        return web.json_response({"ok": False, "error": error})
    return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": str(error)})
