"""A fake for Discord: one server with four text channels and a forum, DMs, and the HTTP API."""

import itertools
import json
import time
from collections import defaultdict
from datetime import UTC, datetime

import anyio
from aiohttp import web

from tests.platforms.discord_gateway import Gateway
from tests.platforms.discord_history import DiscordMembership
from tests.platforms.platform import Platform, Said
from tests.platforms.readers import read_discord
from tests.platforms.uploads import discord_body

TOKEN = "discord.fake.not-a-real-token"
GUILD = "810000000000000000"
BOT_ROLE = "810000000000000050"
FORUM = "810000000000000060"
APPLICATION = "820000000000"
BOT = {"id": "820000000000000001", "username": "gatehouse", "discriminator": "0", "avatar": None, "bot": True}
TEXT = 0
DM = 1
THREAD = 11
FORUM_TYPE = 15
VIEW_AND_READ = str(1 << 10 | 1 << 16)
GUILD_REACTIONS = 1 << 10
DM_REACTIONS = 1 << 13
EPOCH = 1_420_070_400
NONCE_SECONDS = 180


def answer(body, status=200, headers=None):
    # discord.py takes a content type with a charset for plain text.
    return web.Response(body=json.dumps(body).encode(), status=status, content_type="application/json", headers=headers)


def error(status, code):
    return answer({"message": "refused by the fake", "code": code}, status)


def rate_limit(seconds):
    headers = {"Retry-After": str(seconds), "Via": "1.1 google"}
    return answer({"message": "rate limited", "retry_after": seconds, "global": False}, 429, headers)


class Discord(Platform):
    name = "discord"
    features = frozenset(
        {"groups", "threads", "replies", "edits", "deletions", "bots", "files", "backfill", "socket", "reconcile"}
    ) | {"buttons", "reactions"}

    def __init__(self):
        super().__init__()
        self.gateway = Gateway(TOKEN, self._welcome)
        self.calls = []
        """Each API call, as `METHOD /path`."""
        self.overrides = defaultdict(list)
        """Answers for the next calls of that name, in place of the usual ones."""
        self.roles = defaultdict(list)
        """Role ids by user id."""
        self.commands = {}
        self.interactions = {}
        self.receipts = defaultdict(list)
        self.sessions_left = 1000
        self.clock_offset = 0
        self.signature = "first"
        self.guild_is_down = False
        self.download_headers = []
        self.history = defaultdict(dict)
        self.channels = {}
        self._files = {}
        self._nonces = {}
        self.membership = DiscordMembership(self)
        self._serial = itertools.count()
        self.rooms = [self._add_channel(str(int(GUILD) + 1 + n), TEXT, f"room-{n}") for n in range(4)]
        self._add_channel(FORUM, FORUM_TYPE, "forum")

    def routes(self):
        return [
            web.get("/gateway", self.gateway.serve),
            web.route("*", "/api/v10/{path:.+}", self._call),
            web.get("/attachments/{id}", self._download),
        ]

    def settings(self):
        return {"token": TOKEN, "api_url": f"{self.url}/api/v10", "gateway_url": f"ws{self.url[4:]}/gateway"}

    def wrong_settings(self):
        return self.settings() | {"token": "discord.wrong.not-a-real-token"}

    def user_id(self, person):
        return str(830_000_000_000_000_000 + person.number)

    def user(self, person):
        names = {"username": f"user{person.number}", "global_name": person.name}
        return BOT | names | {"id": self.user_id(person), "bot": person.is_bot}

    async def say(self, person, text, *, room=None, thread=None, mention=False, reply_to=None, upload=None, **fields):
        """`fields` go into Discord's message object as they are."""
        channel = await self._place(person, room, thread or reply_to, opening=thread is not None)
        message = {"content": f"<@{BOT['id']}> {text}", "mentions": [BOT]} if mention else {"content": text}
        if reply_to:
            replied = self.history[reply_to.thread or reply_to.chat].get(reply_to.id)
            reference = {"message_id": reply_to.id, "channel_id": channel}
            message |= {"type": 19, "message_reference": reference, "referenced_message": replied}
        if upload:
            message |= {"attachments": [self.attach(upload)], "flags": 1 << 13 if upload.voice else 0}
        return await self._publish(channel, self.user(person), message | fields)

    async def post_in_forum(self, person, title, text, **fields):
        thread = await self._open_thread(FORUM, self._snowflake(), title)
        return await self._publish(thread, self.user(person), {"id": thread, "content": text} | fields)

    async def use_command(self, person, name, argument=None, *, room=None, thread=None):
        """Its answers gather in `receipts`, under the id of the `Said`."""
        channel = await self._place(person, room, thread, opening=True)
        data = {"id": "1", "name": name, "type": 1}
        if argument is not None:
            data["options"] = [{"name": self.commands[name]["options"][0]["name"], "type": 3, "value": argument}]
        return await self._interact(person, channel, type=2, data=data, locale="de")

    async def press(self, person, post, label):
        channel = post.thread or post.chat
        data = {"component_type": 2, "custom_id": post.button_data[label]}
        return await self._interact(person, channel, type=3, data=data, message=self.history[channel][post.id])

    async def react(self, person, post, emoji="👎", *, added=True):
        channel = post.thread or post.chat
        user = self.user(person)
        in_guild = self.channels[channel]["type"] != DM
        data = {"user_id": user["id"], "channel_id": channel, "message_id": post.id, "burst": False, "type": 0}
        data |= {"emoji": {"id": None, "name": emoji}} | ({"guild_id": GUILD} if in_guild else {})
        if added:
            data["message_author_id"] = self.history[channel][post.id]["author"]["id"]
            data |= {"member": self._member(user["id"]) | {"user": user}} if in_guild else {}
        if self.gateway.identifies[-1]["intents"] & (GUILD_REACTIONS if in_guild else DM_REACTIONS):
            await self.gateway.dispatch(f"MESSAGE_REACTION_{'ADD' if added else 'REMOVE'}", data)

    async def _interact(self, person, channel, **fields):
        used = self._snowflake()
        who = {"user": self.user(person)}
        if self.channels[channel]["type"] != DM:
            who = {"guild_id": GUILD, "member": self._member(self.user_id(person)) | who}
        interaction = {"id": used, "application_id": APPLICATION, "token": used, "channel_id": channel}
        self.unacknowledged[used] = interaction | {"channel": self.channels[channel]} | who | fields
        self.interactions[used] = self.unacknowledged[used]
        await self.gateway.dispatch("INTERACTION_CREATE", self.unacknowledged[used])
        return Said(*self._where(channel), used)

    def attach(self, upload):
        self._files[file_id := self._snowflake()] = upload
        file = {"id": file_id, "filename": upload.name, "content_type": upload.media_type}
        file["size"] = upload.declared_size or len(upload.content)
        return file | ({"duration_secs": 2.0, "waveform": "AAAA"} if upload.voice else {})

    async def edit(self, said, text, *, mention=False):
        fields = {"content": f"<@{BOT['id']}> {text}", "mentions": [BOT]} if mention else {"content": text}
        await self.update(said, **fields, edited_timestamp=datetime.now(UTC).isoformat())

    async def update(self, said, **fields):
        message = self.history[said.thread or said.chat][said.id]
        message.update(fields)
        await self.gateway.dispatch("MESSAGE_UPDATE", self._as_event(message))

    async def delete(self, said):
        del self.history[said.thread or said.chat][said.id]
        await self.gateway.dispatch("MESSAGE_DELETE", {"id": said.id, "channel_id": said.thread or said.chat})

    async def delete_room(self, said):
        await self.gateway.dispatch("CHANNEL_DELETE", self.channels.pop(said.chat))

    async def delete_thread(self, said):
        thread = self.channels.pop(said.thread)
        await self.gateway.dispatch(
            "THREAD_DELETE", {key: thread[key] for key in ("id", "guild_id", "parent_id", "type")}
        )

    async def redeliver(self, said):
        await self.gateway.dispatch("MESSAGE_CREATE", self._as_event(self.history[said.thread or said.chat][said.id]))

    async def send_malformed(self):
        await self.gateway.dispatch("MESSAGE_CREATE", {"channel_id": self.rooms[0], "guild_id": GUILD, "content": 7})

    async def send_oddities(self, person):
        await self.say(person, "", sticker_items=[{"id": "1", "name": "wave", "format_type": 1}])
        await self.say(person, "", poll={"question": {"text": "Lunch?"}, "answers": []})
        await self.say(person, "", type=999)
        await self.gateway.dispatch("HOLOGRAM_CREATE", {"id": "1"})

    async def drop_connections(self):
        self.gateway.drop(resumable=False)

    def guild(self):
        everyone = {"id": GUILD, "name": "@everyone", "permissions": VIEW_AND_READ}
        own = {"id": BOT_ROLE, "name": "Gatehouse", "managed": True, "tags": {"bot_id": BOT["id"]}}
        places = [each for each in self.channels.values() if each["type"] != DM]
        return {
            "id": GUILD,
            "name": "Team",
            "unavailable": False,
            "roles": [role | {"colors": {"primary_color": 0}} for role in (everyone, own)],
            "members": [self._member(BOT["id"]) | {"user": BOT, "roles": [BOT_ROLE]}],
            "channels": [each for each in places if each["type"] != THREAD],
            "threads": [each for each in places if each["type"] == THREAD and not each["thread_metadata"]["archived"]],
        }

    def _welcome(self, session):
        ready = {"user": BOT, "session_id": session, "resume_gateway_url": self.settings()["gateway_url"]}
        ready |= {"application": {"id": APPLICATION, "flags": 0}, "guilds": [{"id": GUILD, "unavailable": True}]}
        down = "GUILD_DELETE", {"id": GUILD, "unavailable": True}
        return [("READY", ready), down if self.guild_is_down else ("GUILD_CREATE", self.guild())]

    def _now(self):
        return time.time() + self.clock_offset

    def _snowflake(self):
        return str(int((self._now() - EPOCH) * 1000) << 22 | next(self._serial))

    def _member(self, user_id):
        return {"roles": self.roles[user_id], "joined_at": "2026-01-01T00:00:00+00:00", "flags": 0}

    def _add_channel(self, channel, kind, name, **fields):
        fields |= {"guild_id": GUILD, "name": name} if kind != DM else {}
        fields |= {"position": 0, "permission_overwrites": []} if kind not in (DM, THREAD) else {}
        self.channels.setdefault(channel, {"id": channel, "type": kind, "last_message_id": None} | fields)
        return channel

    def _where(self, channel):
        parent = self.channels[channel].get("parent_id")
        return (parent, channel) if parent else (channel, "")

    async def _place(self, person, room, near, *, opening):
        if near and opening and not near.thread and self.channels[near.chat]["type"] == TEXT:
            return await self._open_thread(near.chat, near.id, "a thread")
        if near:
            return near.thread or near.chat
        direct = str(840_000_000_000_000_000 + person.number)
        return self._add_channel(direct, DM, "") if room is None else self.rooms[room]

    async def _open_thread(self, parent, thread, name):
        if thread not in self.channels:
            state = {"archived": False, "auto_archive_duration": 60, "archive_timestamp": "2026-01-01T00:00:00+00:00"}
            counts = {"owner_id": BOT["id"], "message_count": 0, "member_count": 1}
            self._add_channel(thread, THREAD, name, parent_id=parent, thread_metadata=state, **counts)
            await self.gateway.dispatch("THREAD_CREATE", self.channels[thread] | {"newly_created": True})
            if root := self.history[parent].get(thread):
                await self._publish(thread, root["author"], {"type": 21, "content": "", "referenced_message": root})
        return thread

    async def _publish(self, channel, author, fields):
        message = {"id": self._snowflake(), "channel_id": channel, "author": author, "type": 0, "flags": 0}
        message |= {"timestamp": datetime.fromtimestamp(self._now(), UTC).isoformat(), "edited_timestamp": None}
        message |= {"mentions": [], "mention_roles": [], "attachments": [], "embeds": []} | fields
        self.history[channel][message["id"]] = message
        self.channels[channel]["last_message_id"] = message["id"]
        await self.gateway.dispatch("MESSAGE_CREATE", self._as_event(message))
        return Said(*self._where(channel), message["id"])

    def _signed(self, message):
        def sign(body):
            urls = ({"url": f"{self.url}/attachments/{f['id']}?hm={self.signature}"} | f for f in body["attachments"])
            return body | {"attachments": list(urls)}

        snapshots = [{"message": sign(each["message"])} for each in message.get("message_snapshots", [])]
        replied = message.get("referenced_message")
        return sign(message) | {"message_snapshots": snapshots, "referenced_message": replied and sign(replied)}

    def _as_event(self, message):
        """Only events name the server and the author's roles. The history does not."""
        if self.channels[message["channel_id"]]["type"] == DM:
            return self._signed(message)
        member = {} if "webhook_id" in message else {"member": self._member(message["author"]["id"])}
        return self._signed(message) | {"guild_id": GUILD} | member

    async def _download(self, request):
        self.downloads += 1
        self.download_headers.append(request.headers)
        status = self.download_status if request.query["hm"] == self.signature else 404
        return web.Response(body=self._files[request.match_info["id"]].content, status=status)

    async def _call(self, request):
        path = request.match_info["path"]
        self.calls.append(call := f"{request.method} /{path}")
        if request.headers.get("Authorization") != f"Bot {TOKEN}":
            return error(401, 0)
        if self.overrides[call]:
            return self.overrides[call].pop(0)
        body = await discord_body(request)
        if (found := self.membership.answer([request.method, *path.split("/")])) is not None:
            return answer(found)
        match [request.method, *path.split("/")]:
            case ["GET", "users", "@me"]:
                return answer(BOT)
            case ["GET", "applications", "@me"]:
                return answer({"id": APPLICATION, "flags": 1 << 19, "approximate_guild_count": 1})
            case ["GET", "gateway", "bot"]:
                allowance = {"total": 1000, "remaining": self.sessions_left, "reset_after": 36_000_000}
                return answer({"url": self.settings()["gateway_url"], "shards": 1, "session_start_limit": allowance})
            case ["GET", "applications", _, "commands"]:
                return answer(list(self.commands.values()))
            case ["POST", "applications", _, "commands"]:
                self.commands[body["name"]] = body
                return answer(body, 201)
            case ["POST", "interactions", _, token, "callback"]:
                return await self._acknowledge(token, body, request.query)
            case ["PATCH", "webhooks", _, token, "messages", "@original"] | ["POST", "webhooks", _, token]:
                if not self.receipts.get(token):
                    return error(404, 10015)
                self.receipts[token].append(body)
                return answer({"id": self._snowflake()})
            case ["POST", "users", "@me", "channels"]:
                direct = str(int(body["recipient_id"]) + 10_000_000_000_000_000)
                return answer(self.channels[self._add_channel(direct, DM, "")])
            case ["GET", "guilds", _, "members", user_id]:
                return answer(self._member(user_id))
            case [method, "channels", channel, *rest] if channel in self.channels:
                return await self._in_channel(request, channel, [method, *rest], body)
        return error(404, 10003)

    async def _acknowledge(self, token, body, query):
        if (used := self.unacknowledged.pop(token, None)) is None:
            return error(400, 40060)
        self.receipts[token].append(body)
        made = {"id": token, "type": used["type"]}
        if body["type"] == 4:
            made["response_message_id"] = self._snowflake()
            if not body["data"]["flags"] & 64:
                fields = {"id": made["response_message_id"], "type": 20, "content": body["data"]["content"]}
                await self._publish(used["channel_id"], BOT, fields)
        return answer({"interaction": made}) if query.get("with_response") == "true" else web.Response(status=204)

    async def _in_channel(self, request, channel, call, body):
        history = self.history[channel]
        # Five posts, and five edits, in five seconds for each channel; fifty calls a second in all.
        limits = [((request.method, channel), 5, 5)] if "content" in body else []
        if wait := self.over_rate(*limits, ("all", 50, 1)):
            return rate_limit(round(wait, 3))
        if "content" in body and not 0 < len(body["content"].strip()) <= 2000:
            return error(400, 50035)
        match call:
            case ["GET"]:
                return answer(self.channels[channel])
            case ["POST", "typing"]:
                self.typing.append(self._where(channel)[0])
                return web.Response(status=204)
            case ["GET", "messages"]:
                query = {"after": 0, "before": 2**64, "limit": 50} | {k: int(v) for k, v in request.query.items()}
                if not 1 <= query["limit"] <= 100:
                    return error(400, 50035)
                found = [each for key, each in history.items() if query["after"] < int(key) < query["before"]]
                page = found[: query["limit"]] if "after" in request.query else found[-query["limit"] :]
                return answer([self._signed(each) for each in reversed(page)])
            case ["POST", "messages"]:
                return await self._post(request, channel, body)
            case ["GET", "messages", key] if key in history:
                return answer(
                    self._signed(history[key]) | ({"thread": self.channels[key]} if key in self.channels else {})
                )
            case ["POST", "messages", key, "threads"] if key in history:
                if key in self.channels or not 0 < len(body["name"]) <= 100:
                    return error(400, 160004 if key in self.channels else 50035)
                return answer(self.channels[await self._open_thread(channel, key, body["name"])], 201)
            case ["PATCH", "messages", key] if key in history:
                post = self.show(*self._where(channel), key, read_discord(body["content"].strip()), body)
                if body.get("components") == []:
                    post.button_data.clear()
                await self.edit(post, body["content"].strip())
                return answer(history[key])
            case ["DELETE", "messages", key] if key in history:
                post = next(each for each in self.posts if each.id == key)
                post.deleted = True
                await self.delete(post)
                return web.Response(status=204)
        return error(404, 10008)

    async def _post(self, request, channel, body):
        fault = self.next_fault()
        match fault and fault.kind:
            case "limit":
                return rate_limit(fault.retry_after)
            case "refuse":
                return error(403, 50013)
            case "error":
                return error(500, 0)
            case "hang":
                await anyio.sleep_forever()
        if len(body.get("nonce", "")) > 25:
            return error(400, 50035)
        reference = body.get("message_reference")
        if (
            reference
            and reference["message_id"] not in self.history[channel]
            and reference.get("fail_if_not_exists", True)
        ):
            return error(400, 50035)
        key, posted_at = self._nonces.get(body.get("nonce"), (None, 0))
        if not body.get("enforce_nonce") or self._now() - posted_at > NONCE_SECONDS:
            content = body.get("content", "").strip()
            key = (await self._publish(channel, BOT, {"content": content})).id
            self._nonces[body.get("nonce")] = key, self._now()
            buttons = {each["label"]: each["custom_id"] for row in body["components"] for each in row["components"]}
            self.show(*self._where(channel), key, read_discord(content), body, buttons)
        if fault:
            request.transport.abort()
        return answer(self.history[channel].get(key, {"id": key}))
