"""One gateway session: discord.py's socket, heartbeat and cache, with raw events handed on in order.

`Client.connect` is not used. It starts new sessions by itself, without back-off and without a backfill cursor, and it
ends at the first event that it cannot parse.
"""

import math
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import aiohttp
import anyio
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from yarl import URL

from adapters.adapter import ConnectionLostError, SetupError
from adapters.calls import CallError
from adapters.discord.api import WRONG_TOKEN, Api

SILENCE_SECONDS = 60
"""A healthy socket answers a heartbeat about every 41 s."""
SETTLED = "settled"
"""An event of our own: all servers have been listed, or the session has resumed."""
UNREADABLE = "unreadable"
"""An event of our own: a frame or an event could not be parsed."""
RAW_EVENTS = ("MESSAGE_CREATE", "MESSAGE_UPDATE", "MESSAGE_DELETE", "MESSAGE_DELETE_BULK", "INTERACTION_CREATE")
REACTION_EVENTS = tuple(f"MESSAGE_REACTION_{each}" for each in ("ADD", "REMOVE", "REMOVE_ALL", "REMOVE_EMOJI"))
CACHED_EVENTS = ("READY", "GUILD_CREATE", "GUILD_DELETE")
PLACE_DELETIONS = ("CHANNEL_DELETE", "THREAD_DELETE")
CLOSE_CODES = {
    4004: WRONG_TOKEN,
    4010: "Discord rejected the shard: Gatehouse does not shard, so give it a bot of its own",
    4011: "Discord requires sharding for a bot in this many servers: give Gatehouse a bot of its own",
    4012: "Discord no longer serves this version of its API: upgrade Gatehouse",
    4013: "Discord rejected the intents that were asked for: upgrade Gatehouse",
    4014: "Discord refused the Message Content intent: switch it on in the developer portal, on the Bot page",
}

# The library would warn that it cannot join voice calls, which voice messages do not need.
discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


class Session(discord.Client):
    def __init__(self, api: Api, url: str, on_event: Callable[[str, Any], None], on_lost: Callable[[], None]) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True, reactions=True, message_content=True),
            max_messages=None,
            member_cache_flags=discord.MemberCacheFlags.none(),
            heartbeat_timeout=SILENCE_SECONDS,
            # Only a server that is down makes start-up wait for this.
            guild_ready_timeout=2,
        )
        self.http = self._connection.http = api
        self.live = False
        self._url = URL(url)
        self._on_event = on_event
        self._on_lost = on_lost
        self._awaited_guilds: set[str] = set()
        self._handshake = anyio.CancelScope()
        parsers = self._connection.parsers
        parsers.update({name: partial(on_event, name) for name in RAW_EVENTS + REACTION_EVENTS})
        parsers.update({name: partial(self._forward_and_cache, name, parsers[name]) for name in CACHED_EVENTS})
        parsers.update({name: partial(self._forward_and_cache, name, parsers[name]) for name in PLACE_DELETIONS})

    def dispatch(self, event: str, /, *_arguments: Any, **_options: Any) -> None:
        if event in ("connect", "resumed"):
            self.live = True
            self._handshake.deadline = math.inf
        if event in ("ready", "resumed"):
            self._on_event(SETTLED, None)

    async def listen(self) -> None:
        """Resumes after a break, for which Discord replays what was missed. Raises once it cannot."""
        await self._async_setup_hook()
        opening: dict[str, Any] = {"initial": True, "gateway": self._url}
        try:
            while await self._listen_once(opening):
                opening = {"resume": True, "gateway": self.ws.gateway}
                opening |= {"session": self.ws.session_id, "sequence": self.ws.sequence}
        except discord.ConnectionClosed as closed:
            if closed.code in CLOSE_CODES:
                raise SetupError(CLOSE_CODES[closed.code]) from None
            raise ConnectionLostError(f"Discord closed the gateway socket with code {closed.code}") from None
        except (aiohttp.ClientError, OSError, zlib.error, ValueError, CallError) as error:
            raise ConnectionLostError(f"Discord's gateway cannot be reached ({type(error).__name__})") from None
        finally:
            if self._connection._ready_task:
                self._connection._ready_task.cancel()
        raise ConnectionLostError("Discord's gateway session ended")

    async def _listen_once(self, opening: dict[str, Any]) -> bool:
        """Returns whether to resume. A socket that breaks soon after it opened is left to the caller's back-off."""
        opened = anyio.current_time()
        try:
            with anyio.move_on_after(SILENCE_SECONDS) as self._handshake:
                self.ws = await DiscordWebSocket.from_client(self, **opening)
                while True:
                    await self._poll()
        except ReconnectWebSocket as request:
            lasted = "initial" in opening or anyio.current_time() - opened > 5
            return request.resume and self.live and lasted
        finally:
            self.live = False
            self._on_lost()
            if self.ws is not None:
                with anyio.move_on_after(1, shield=True):
                    # Code 1000 would end the session, which may yet be resumed.
                    await self.ws.close(code=4000)
        return False

    async def _poll(self) -> None:
        try:
            await self.ws.poll_event()
        except (LookupError, TypeError, ValueError, AttributeError):
            self._on_event(UNREADABLE, None)

    def _forward_and_cache(self, name: str, cache: Callable[[Any], None], data: Any) -> None:
        self._on_event(name, data)
        if name == "READY":
            self._awaited_guilds = {guild["id"] for guild in data["guilds"]}
        if name == "READY" or (name in CACHED_EVENTS and data.get("id") in self._awaited_guilds):
            self._awaited_guilds.discard(data.get("id"))
            if not self._awaited_guilds:
                self._on_event(SETTLED, None)
        cache(data)
