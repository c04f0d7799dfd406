"""Keeps one channel's adapter connected, and passes what it receives to the intake."""

import logging
import math
import random
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial

import anyio

from adapters.adapter import Adapter, ConnectionLostError, SetupError, WebhookRequest, WebhookResponse
from adapters.message import Address, ChatMove, Event
from gateway.common.clock import now
from gateway.common.logs import explained, first_cause
from gateway.runtime.chat_moves import under_old_id
from gateway.runtime.floods import Floods
from gateway.store.database import Store, StoreError, Transaction

FIRST_WAIT = 0.5
LONGEST_WAIT = 120
STEADY_SECONDS = 20
"""After a connection that has lasted so long, the waits begin again with the first."""
HEALTH_CHECK_SECONDS = 30
CURSOR_LAG_CHECKS = 10
HOLDER_REPORT_SECONDS = 5
"""How long a report from the daemon that holds the connection counts."""
log = logging.getLogger(__name__)


class Channel:
    """Owns an adapter's connection, its health and its backfill cursor. The adapter sees it as its `Host`."""

    _floods: Floods

    def __init__(
        self,
        name: str,
        adapter: Adapter,
        store: Store,
        accept: Callable[[Event], Awaitable[None]],
        public_url: str,
        commands: Mapping[str, str],
    ) -> None:
        self.name = name
        self.adapter = adapter
        self.commands = commands
        """The chat commands and their descriptions, for platforms that list them in a menu."""
        self._store = store
        self._accept = accept
        self.webhook_url = f"{public_url}/webhooks/{name}"
        self.started = anyio.Event()
        """Set once the adapter has connected or signed in: from then on it can send and download."""
        self.listening = False
        """False while another daemon is to receive its messages."""
        self.problem = ""
        """Why it is not connected, once that is known."""
        self._connected_elsewhere_until = 0.0
        self._connected = anyio.Event()
        self._connected_at = math.inf
        self._catching_up = False
        self._healthy_at: deque[datetime] = deque(maxlen=CURSOR_LAG_CHECKS)
        self._backfilled_to: datetime | None = None
        self._old_ids: dict[str, str] = {}

    @property
    def connected(self) -> bool:
        return self._connected.is_set()

    @property
    def ready(self) -> bool:
        """Connected here, or signed in here and connected in the daemon that holds it."""
        elsewhere = self.started.is_set() and time.monotonic() < self._connected_elsewhere_until
        return self.connected if self.listening else elsewhere

    def note_holder_health(self, connected: bool, problem: str) -> None:
        """Takes a report from the other daemon that holds this channel's connection."""
        if not self.listening and self.started.is_set():
            self._connected_elsewhere_until = time.monotonic() + HOLDER_REPORT_SECONDS if connected else 0
            self.problem = problem

    async def until_connected(self) -> None:
        await self._connected.wait()

    async def supervise(self) -> None:
        """Runs the adapter until it is cancelled. No failure reaches another channel."""
        self.listening = True
        try:
            await self._keep_trying(self._run)
            await anyio.sleep_forever()
        finally:
            self.listening = False

    async def stand_by(self) -> None:
        """Signs in without listening, so that this daemon can send and download while another receives."""
        if await self._keep_trying(self.adapter.sign_in):
            self.started.set()

    async def _keep_trying(self, attempt: Callable[[], Awaitable[None]]) -> bool:
        """Retries with backoff. Returns False after an error that only an admin can fix."""
        wait = FIRST_WAIT
        while True:
            self._connected_at = math.inf
            try:
                await attempt()
                return True
            except Exception as error:
                if isinstance(cause := first_cause(error), SetupError):
                    log.error("%s has stopped: %s", self.name, cause)
                    self.problem = f"It has stopped: {cause}"
                    return False
                reason = explained(cause)
                retry_after = cause.retry_after if isinstance(cause, ConnectionLostError) else 0
                del cause  # its traceback would keep the failed run's backlog in memory throughout the next
            was_steady = anyio.current_time() - self._connected_at >= STEADY_SECONDS
            wait = FIRST_WAIT if was_steady else min(wait * 2, LONGEST_WAIT)
            delay = max(wait * random.uniform(0.75, 1), retry_after)
            log.warning("%s: %s; connecting again in %.0f s", self.name, reason.rstrip("."), delay)
            self.problem = f"Connecting again: {reason}"
            await anyio.sleep(delay)

    async def webhook(self, request: WebhookRequest) -> WebhookResponse:
        try:
            return await self.adapter.webhook(self, request)
        except Exception as error:
            log.error("%s: a webhook was not acknowledged: %s", self.name, explained(error))
            return WebhookResponse(503, "Not stored. Send it again.")

    async def accept(self, event: Event) -> None:
        with self._holding_the_cursor_on_failure():
            await self._accept(self._following_moves(event))

    async def accept_page(self, events: Sequence[Event]) -> None:
        with self._holding_the_cursor_on_failure():
            await self._floods.accept_page([self._following_moves(each) for each in events])

    def _following_moves(self, event: Event) -> Event:
        if isinstance(event, ChatMove):
            # Before it is stored, because the chat's next message may be offered at the same time.
            self._old_ids[event.new_id] = event.old_id
        return under_old_id(event, self._old_ids) if self._old_ids else event

    @contextmanager
    def _holding_the_cursor_on_failure(self) -> Iterator[None]:
        try:
            yield
        except StoreError:
            self._healthy_at.clear()
            self._backfilled_to = None
            raise

    async def conversations(self) -> Sequence[Address]:
        return await self._store.run(lambda tx: tx.conversations.recent(self.name))

    def set_connected(self, connected: bool) -> None:
        if connected and not self.connected:
            log.info("%s is connected", self.name)
            self.problem = ""
            self._connected_at = min(self._connected_at, anyio.current_time())
            self._connected.set()
            self.started.set()
        elif self.connected and not connected:
            self._connected = anyio.Event()
            self._healthy_at.clear()

    def set_catching_up(self, catching_up: bool) -> None:
        self._catching_up = catching_up

    def pseudonym(self, private_id: str) -> str:
        return self._store.keys.pseudonym(self.name, private_id)

    async def _run(self) -> None:
        name = self.name
        present = await self._platform_time()
        since, moves, waiting = await self._store.run(
            lambda tx: (tx.channels.cursor(name, present), tx.channels.moves(name), tx.overflow.counts(name))
        )
        self._old_ids |= moves
        self._floods = Floods(self.name, self._store, self.accept, waiting)
        overlapping = present - timedelta(seconds=HEALTH_CHECK_SECONDS * CURSOR_LAG_CHECKS)
        self._backfilled_to = overlapping if overlapping > since else None
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._advance_cursor)
                tasks.start_soon(self._floods.drain)
                await self.adapter.run(self, since)
                raise ConnectionLostError("the connection ended")
        finally:
            self.set_connected(False)

    async def _advance_cursor(self) -> None:
        """Moves the cursor from which the next connection backfills, keeping it five healthy minutes behind.

        A socket can be dead for minutes before that shows. The minutes are counted in health checks, since the clock
        jumps when a machine wakes from sleep. The time before this connection is passed as soon as its backfill is
        done: otherwise, frequent disconnects would make every backfill longer than the last.
        """
        while True:
            await anyio.sleep(HEALTH_CHECK_SECONDS)
            if not self.connected:
                continue
            self._healthy_at.append(present := await self._platform_time())
            moment = self._healthy_at[0] if len(self._healthy_at) == CURSOR_LAG_CHECKS else self._backfilled_to
            # A moment that lies ahead was read from a clock that has been corrected since.
            if moment and moment <= present and not self._catching_up:
                with suppress(StoreError):
                    self._old_ids |= await self._store.run(partial(self._advance, moment))
                    self._backfilled_to = None

    async def _platform_time(self) -> datetime:
        return await self.adapter.platform_time() or now()

    def _advance(self, moment: datetime, tx: Transaction) -> dict[str, str]:
        """Returns the chats that have moved, since a webhook may have told another daemon of one."""
        tx.channels.advance(self.name, moment)
        return tx.channels.moves(self.name)
