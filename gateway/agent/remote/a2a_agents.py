"""Gives work to remote agents over A2A, follows their tasks, and cancels those that nobody waits for any more."""

import importlib
import logging
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import anyio

from adapters.threads import in_thread
from gates.redaction.entities import BUILT_IN
from gateway.agent.context import TurnContext
from gateway.agent.remote.aliases import aliased, unaliased
from gateway.agent.remote.report import RemoteError, Report
from gateway.agent.remote.tasks import claim
from gateway.agent.team.settings import AgentSettings
from gateway.common.clock import seconds_until
from gateway.common.repeating import every
from gateway.domain.notices import remote_agents as notices
from gateway.domain.outbound import OutboundMessage
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.remote_tasks import Handle, RemoteTask

if TYPE_CHECKING:
    from gateway.agent.remote.client import RemoteClient

FIRST_POLL_SECONDS = 0.1
LONGEST_POLL_SECONDS = 5
GRACE_SECONDS = 2
SWEEP_SECONDS = 1
CANCEL_SECONDS = 20
log = logging.getLogger(__name__)


class A2aAgents:
    """Keeps each task's ids in the store, so that it is followed or cancelled even after a restart."""

    def __init__(self, store: Store, live: LiveConfig) -> None:
        self._store = store
        self._live = live

    async def ask(self, context: TurnContext, work: str) -> Report:
        entry = context.first
        task = await self._store.run(lambda tx: claim(tx, context))
        # A keyed hash, so that the id says nothing of the chat and is no other daemon's.
        digest = self._store.keys.digest("a2a", entry.original.address.channel, entry.original.key, str(entry.id))
        message_id = uuid.UUID(bytes=digest[:16], version=4)
        types = BUILT_IN | context.config.gates.redact.types
        outgoing = aliased(work, types, task.handle.aliases, message_id.int)
        task = replace(task, handle=replace(task.handle, aliases=outgoing.aliases))
        limit = context.agent.timeout_seconds
        # A restart past the limit still gets one look, since the task may have been finished meanwhile.
        with anyio.move_on_after(max(seconds_until(task.expires_at, longest=limit), min(limit, LONGEST_POLL_SECONDS))):
            async with _connected(context.agent) as client:
                report = await self._outcome(client, task, str(message_id), outgoing.text)
            return replace(report, text=await anyio.to_thread.run_sync(unaliased, report.text, types, outgoing.aliases))
        raise RemoteError(notices.TIMED_OUT(seconds=limit))

    async def cancel_abandoned(self) -> None:
        """Runs for ever. Each task that a command, a limit or a person's erasure has left is cancelled here."""
        first_seen: dict[int, float] = {}

        async def sweep() -> None:
            nonlocal first_seen
            if not any(agent.url for agent in self._live.config.agents.values()):
                return
            moment = anyio.current_time()
            abandoned = await self._store.run(lambda tx: tx.remote_tasks.abandoned())
            first_seen = {task.message_id: first_seen.get(task.message_id, moment) for task in abandoned}
            async with anyio.create_task_group() as tasks:
                for task in abandoned:
                    # A turn that was stopped, in whichever daemon, may be about to learn its task's id.
                    may_learn_id = task.state == "working" and not task.handle.task_id
                    if not may_learn_id or moment - first_seen[task.message_id] > GRACE_SECONDS + SWEEP_SECONDS:
                        tasks.start_soon(self._cancel, task)

        await every(SWEEP_SECONDS, sweep, "Cancelling remote tasks")

    async def _outcome(self, client: "RemoteClient", task: RemoteTask, message_id: str, text: str) -> Report:
        handle = task.handle
        report = None
        if not handle.delivered:
            async with _with_grace():
                report = await client.send(message_id, text, handle)
                if report.task_id:
                    handle = replace(handle, task_id=report.task_id, context_id=report.context_id, delivered=True)
                    await self._store.run(lambda tx: tx.remote_tasks.keep_handle(task.message_id, handle))
        return await _follow(client, handle, report)

    async def _cancel(self, task: RemoteTask) -> None:
        agent = self._live.config.roster.get(task.agent)
        handle = task.handle
        if task.state != "ended" and handle.task_id and agent and str(agent.url) == handle.url:
            try:
                with anyio.fail_after(CANCEL_SECONDS):
                    async with _connected(agent) as client:
                        await client.cancel(handle.task_id)
            except (RemoteError, TimeoutError):
                log.warning("The remote agent %s did not confirm that its task is cancelled", task.agent)
        await self._store.run(lambda tx: _forget(tx, task))


def _forget(tx: Transaction, task: RemoteTask) -> None:
    if tx.remote_tasks.of(task.message_id) and task.state == "asking" and not task.caller:
        address = tx.conversations.address(task.conversation_id)
        tx.outbox.enqueue(OutboundMessage(task.conversation_id, address, notices.QUESTION_EXPIRED(agent=task.agent)))
    tx.remote_tasks.remove(task.message_id)


@asynccontextmanager
async def _connected(agent: AgentSettings) -> AsyncIterator["RemoteClient"]:
    module = await in_thread(importlib.import_module, "gateway.agent.remote.client")
    async with module.connected(agent) as client:
        yield client


@asynccontextmanager
async def _with_grace() -> AsyncIterator[None]:
    """Puts a cancellation off for a moment: a task whose id never arrives can be neither cancelled nor resumed."""
    shield = anyio.CancelScope(shield=True)

    async def watch() -> None:
        try:
            await anyio.sleep_forever()
        finally:
            shield.deadline = anyio.current_time() + GRACE_SECONDS

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(watch)
        with shield:
            yield
        tasks.cancel_scope.cancel()
    await anyio.lowlevel.checkpoint()


async def _follow(client: "RemoteClient", handle: Handle, report: Report | None) -> Report:
    """Polls until the task has an outcome, even through an outage of the agent. The caller sets the deadline."""
    wait = FIRST_POLL_SECONDS
    while not (report and report.is_outcome(handle.answered)):
        await anyio.sleep(wait)
        wait = min(wait * 1.5, LONGEST_POLL_SECONDS)
        try:
            report = await client.get_task(handle.task_id)
        except RemoteError as error:
            if not error.retryable:
                raise
    return report
