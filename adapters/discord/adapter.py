"""The Discord adapter: what it can do, and how its parts are put together."""

import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import aiohttp
import anyio
import discord
from cachetools import LRUCache
from pydantic import ValidationError

from adapters.adapter import (
    Adapter,
    Capabilities,
    ConnectionLostError,
    DownloadError,
    Host,
    Outcome,
    Outgoing,
    Refused,
)
from adapters.calls import CallError, ending_the_run
from adapters.discord import commands, uploads
from adapters.discord.api import Api, clean_token
from adapters.discord.backfill import PAGE
from adapters.discord.events import Listener
from adapters.discord.history import DiscordHistory
from adapters.discord.payloads import WRITTEN_TYPES, Post
from adapters.discord.posting import MESSAGES, Poster, channel_of
from adapters.discord.render import to_markdown
from adapters.discord.settings import DiscordSettings
from adapters.discord.threads import Threads
from adapters.discord.translate import Translator
from adapters.download import download
from adapters.excerpt import first_and_last, with_left_out
from adapters.feed import Feed
from adapters.markup.document import Document
from adapters.message import Address, Attachment, Message, Quote
from adapters.upload import OutboundFile

FILE_HOSTS = ("https://cdn.discordapp.com", "https://media.discordapp.net")
THREAD_STARTER = 21
MAX_THREAD_PAGES = 5


class DiscordAdapter(Adapter):
    # Edits share a bucket of about five in five seconds for each channel.
    capabilities = Capabilities(
        text_limit=2000, edit_seconds=1.2, typing_seconds=10, upload_limit=uploads.UPLOAD_LIMIT, tables="aligned"
    )

    _api: Api
    _poster: Poster
    _threads: Threads
    _translator: Translator
    history: DiscordHistory | None = None

    def __init__(self, settings: DiscordSettings) -> None:
        self._settings = settings
        self._bot_id = 0
        self._registered: Mapping[str, str] = {}
        self._direct_chats: LRUCache[int, None] = LRUCache(500)
        self._last_session = -math.inf
        # One for all runs: no backfill would bring back an edit or a deletion that could not be stored.
        self._feed = Feed()

    async def run(self, host: Host, since: datetime) -> None:
        try:
            with ending_the_run():
                await self._log_in()
                await self._feed.resume()
                await self._ration_sessions()
                listener = Listener(
                    self._api, self._settings, self._bot_id, host, since, self._direct_chats, self._feed
                )
                self._translator = listener.translator
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(self._register, dict(host.commands))
                    await listener.run()
        finally:
            host.set_connected(False)

    async def platform_time(self) -> datetime:
        with ending_the_run():
            await self._log_in()
        return self._api.clock.now()

    async def sign_in(self) -> None:
        with ending_the_run():
            await self._log_in()
        self._translator = Translator(self._api, discord.Client(intents=discord.Intents(guilds=True)), self._bot_id)

    def render(self, part: Document) -> str:
        return to_markdown(part)

    async def post(self, outgoing: Outgoing) -> Outcome:
        text = self.render(outgoing.part)
        if outgoing.private and commands.INTERACTION in outgoing.address.route:
            return await commands.answer_privately(self._api, outgoing, text)
        return await self._at(outgoing.address, lambda place: self._poster.send(replace(outgoing, address=place), text))

    async def upload(self, address: Address, file: OutboundFile, *, key: str, repeat: bool) -> Outcome:
        return await self._at(address, lambda place: uploads.upload(self._api, place, file, key=key))

    async def replace(self, message_id: str, outgoing: Outgoing) -> Outcome:
        if outgoing.kind == "answer" and any(span.mention for span in outgoing.part):
            return Refused("an edit notifies nobody, so an answer with a mention is posted afresh")
        return await self.edit(outgoing.address, message_id, outgoing.part)

    async def edit(self, address: Address, message_id: str, part: Document) -> Outcome:
        return await self._at(address, lambda place: self._poster.edit(place, message_id, self.render(part)))

    async def delete(self, address: Address, message_id: str) -> Outcome:
        return await self._at(address, lambda place: self._poster.delete(place, message_id))

    async def direct_address(self, user_id: str) -> Address | None:
        if not user_id.isdecimal():
            return None
        try:
            channel = await self._api.start_private_message(user_id)
        except CallError as error:
            if error.final:
                return None
            raise
        return Address(channel="discord", chat_id=str(channel["id"]), direct=True)

    async def show_typing(self, message: Message, typing: bool) -> None:
        # The sign cannot be cleared. It ends with the bot's next post.
        if typing:
            with suppress(CallError):
                await self._api.send_typing(channel_of(await self._threads.opened(message.address)))

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        """A file's URL is signed and expires, so the message is fetched again for a fresh one."""
        ids = {name: int(value) for name, value in attachment.reference.items()}
        try:
            found = await self._api.read(MESSAGES + "/{id}", channel_id=ids["channel"], id=ids["message"])
            files = Post.model_validate(found).files
        except CallError as error:
            raise error.for_download() from None
        except ValidationError:
            raise DownloadError("Discord's answer could not be read") from None
        if not (urls := [file.url for file in files if file.id == ids["file"]]):
            raise DownloadError("it was removed from its message")
        async with aiohttp.ClientSession() as session:
            return await download(session, urls[0], origins=(*FILE_HOSTS, self._settings.api_url), limit=limit)

    async def earlier(self, message: Message, limit: int) -> Sequence[Quote]:
        if message.address.thread_id in ("", message.id) or limit < 1:
            return ()
        try:
            posts = await self._thread_before(channel_of(message.address), int(message.id))
        except ValidationError:
            raise ConnectionLostError("Discord's answer could not be read") from None
        # A thread that was opened on a message starts with a pointer to it.
        shown = [post.referenced_message if post.type == THREAD_STARTER else post for post in posts]
        guild_id = int(message.address.route.get("guild", 0))
        quotes = [self._translator.quote("earlier", p, guild_id) for p in shown if p and p.type in WRITTEN_TYPES]
        quotes = [quote for quote in quotes if quote.text]
        kept = first_and_last(quotes, limit)
        return with_left_out(kept, len(quotes) - len(kept))

    async def close(self) -> None:
        if self._bot_id:
            await self._api.close()

    async def _at(self, address: Address, call: Callable[[Address], Awaitable[Outcome]]) -> Outcome:
        """Makes the call once the address's thread exists."""
        try:
            place = await self._threads.opened(address)
        except CallError as error:
            return Refused(str(error), retry_after=error.retry_after)
        return await call(place)

    async def _thread_before(self, thread_id: int, message_id: int) -> list[Post]:
        """The thread's first post and the latest `MAX_THREAD_PAGES` pages before the message, oldest first."""
        found: list[Any] = []
        before = message_id
        for _ in range(MAX_THREAD_PAGES):
            page = await self._api.history(thread_id, before=before, limit=PAGE)
            found = page + found
            if len(page) < PAGE:
                break
            before = int(page[0]["id"])
        else:
            found = await self._api.history(thread_id, after=thread_id - 1, limit=1) + found
        return list({post.id: post for post in map(Post.model_validate, found)}.values())

    async def _log_in(self) -> None:
        """Logs in once. The HTTP session outlives each gateway session, so that sends go on while there is none."""
        if self._bot_id:
            return
        token = clean_token(self._settings.token)
        api = Api(self._settings.api_url)
        try:
            self._bot_id = int((await api.static_login(token))["id"])
        except (KeyError, TypeError):
            raise ConnectionLostError("the answer from `api_url` is not Discord's") from None
        finally:
            if not self._bot_id:
                with anyio.CancelScope(shield=True):
                    await api.close()
        self._api = api
        self._poster = Poster(api, self._bot_id)
        self._threads = Threads(api)
        self.history = DiscordHistory(api, lambda: self._translator, self._bot_id)

    async def _ration_sessions(self) -> None:
        """Discord resets the token of a bot that starts 1,000 sessions in a day, as a full disk could make us do."""
        allowance = (await self._api.read("/gateway/bot"))["session_start_limit"]
        remaining = allowance["remaining"]
        renewed_in = allowance["reset_after"] / 1000
        if remaining < allowance["total"] / 2:
            wait = self._last_session + renewed_in / remaining - anyio.current_time() if remaining else renewed_in
            if wait > 0:
                raise ConnectionLostError("few of the day's Discord sessions are left", retry_after=wait)
        self._last_session = anyio.current_time()

    async def _register(self, wanted: Mapping[str, str]) -> None:
        if wanted != self._registered and await commands.register(self._api, wanted):
            self._registered = wanted
