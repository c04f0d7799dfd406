"""The turn of a remote agent: send the work, follow the task, and take what it says through the gates."""

import importlib
import logging
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

import anyio

from adapters.threads import in_thread
from gates.redaction.entities import BUILT_IN
from gateway.agent.context import TurnContext
from gateway.agent.remote.aliases import aliased, unaliased
from gateway.agent.remote.report import RemoteError, Report, admitted
from gateway.agent.remote.tasks import claim, work_in
from gateway.agent.team.settings import AgentSettings
from gateway.agent.tools.results import AbandonedError
from gateway.agent.turn import Answer, NoAnswer, Result, Turn
from gateway.common.clock import now
from gateway.common.logs import explained, first_cause
from gateway.common.repeating import every
from gateway.domain.envelope import Enclosure
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, StoreError, Transaction
from gateway.store.remote_tasks import Handle, RemoteTask

if TYPE_CHECKING:
    from gateway.agent.remote.client import Remote

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.1, 5
GRACE_SECONDS, SWEEP_SECONDS, CANCEL_SECONDS = 2, 1, 20
_ENDINGS = {
    "failed": "failed at the work",
    "rejected": "declined the work",
    "canceled": "cancelled the work",
    "auth_required": "needs a sign-in or an approval that cannot be given from here",
}
_TO_THE_CHAT = "{name} has a question. Your next message here goes to it, unless you /stop.\n\n{question}"
_TO_THE_CALLER = "{name} has a question. Your next dispatch_task to it is taken as the answer.\n\n{question}"
log = logging.getLogger(__name__)


class RemoteTurns:
    def __init__(self, store: Store, live: LiveConfig) -> None:
        self._store, self._live = store, live

    async def answer(self, turn: Turn) -> Result | None:
        """None if the turn's message was stopped or erased meanwhile."""
        turn.calling = True
        context = TurnContext(self._live.config, turn.entries)
        try:
            return await self._conclude(context, *await self._outcome(context))
        except Exception as error:
            match cause := first_cause(error):
                case StoreError():
                    raise
                case AbandonedError():
                    return None
                case RemoteError():
                    log.warning("The remote agent %s %s", context.name, cause)
                    return NoAnswer(f"The remote agent {context.name} {cause}.")
            log.error("The remote agent %s could not be asked: %s", context.name, explained(cause))
            return NoAnswer(f"I could not ask the remote agent {context.name}. An admin will find why in the log.")

    async def cancel_abandoned(self) -> None:
        """For ever. Each task that a command, a limit or a person's erasure has left is cancelled here."""
        since: dict[int, float] = {}

        async def sweep() -> None:
            nonlocal since
            if not any(agent.url for agent in self._live.config.agents.values()):
                return
            moment, left = anyio.current_time(), await self._store.run(lambda tx: tx.remote_tasks.abandoned())
            since = {task.message_id: since.get(task.message_id, moment) for task in left}
            async with anyio.create_task_group() as tasks:
                for task in left:
                    # A turn that was stopped, in whichever daemon, may be about to learn its task's id.
                    may_learn = task.state == "working" and not task.handle.task_id
                    if not may_learn or moment - since[task.message_id] > GRACE_SECONDS + SWEEP_SECONDS:
                        tasks.start_soon(self._cancel, task)

        await every(SWEEP_SECONDS, sweep, "Cancelling remote tasks")

    @property
    def _types(self) -> frozenset[str]:
        return BUILT_IN | self._live.config.gates.redact.types

    async def _outcome(self, context: TurnContext) -> tuple[Report, Handle]:
        entry, task = context.first, await self._store.run(lambda tx: claim(tx, context))
        # Keyed, so that it says nothing of the chat and is no other daemon's.
        ours = (entry.original.address.channel, entry.original.key, str(entry.id))
        message_id = uuid.UUID(bytes=self._store.keys.digest("a2a", *ours)[:16], version=4)
        text, aliases = aliased(work_in(entry), self._types, task.handle.aliases, message_id.int)
        handle, report = replace(task.handle, aliases=aliases), None
        # A restart past the limit still gets one look, since the task may have been finished meanwhile.
        left = (task.expires_at - now()).total_seconds()
        with anyio.move_on_after(max(left, min(context.agent.timeout_seconds, LONGEST_WAIT_SECONDS))):
            async with _connected(context.agent) as remote:
                if not handle.delivered:
                    async with _with_grace():
                        report = await remote.send(str(message_id), text, handle)
                        if report.task_id:
                            handle = replace(
                                handle, task_id=report.task_id, context_id=report.context_id, delivered=True
                            )
                            await self._store.run(lambda tx: tx.remote_tasks.keep_handle(entry.id, handle))
                return await _follow(remote, handle, report), handle
        raise RemoteError(f"did not finish within its limit of {context.agent.timeout_seconds:g} seconds")

    async def _conclude(self, context: TurnContext, report: Report, handle: Handle) -> Result:
        entry, name = context.first, context.name
        if report.state not in ("input_required", "auth_required"):
            await self._store.run(lambda tx: tx.remote_tasks.mark_ended(entry.id))
        text = await anyio.to_thread.run_sync(unaliased, report.text, self._types, handle.aliases)
        text = text and await admitted(self._store, self._live, entry, name, text)
        if ending := _ENDINGS.get(report.state):
            log.warning("The remote agent %s %s", name, ending)
            return NoAnswer(f"The remote agent {name} {ending}." + f" It says: {text}" * bool(text))
        if report.state == "completed":
            shown = text or f"The remote agent {name} has finished, and said nothing."
        else:
            wording = _TO_THE_CALLER if context.origin == "task" else _TO_THE_CHAT
            shown = wording.format(name=name, question=text or "It needs more to go on.")

            def ask(tx: Transaction) -> None:
                if not tx.inbox.has_all([entry.id]):
                    raise AbandonedError
                # `delivered` stays: were this turn made again, it must not send its message twice.
                tx.remote_tasks.keep_handle(entry.id, replace(handle, asked=report.stamp))
                tx.remote_tasks.mark_asking(entry.id, now() + timedelta(seconds=context.agent.question_seconds))

            await self._store.run(ask)
        history = _for_the_history(context, text)
        return Answer(text=shown, work=shown, handoff=None, stalled=False, messages=history, told_of=frozenset())

    async def _cancel(self, task: RemoteTask) -> None:
        agent, handle = self._live.config.roster.get(task.agent), task.handle
        if task.state != "ended" and handle.task_id and agent and str(agent.url) == handle.url:
            try:
                with anyio.fail_after(CANCEL_SECONDS):
                    async with _connected(agent) as remote:
                        await remote.cancel(handle.task_id)
            except (RemoteError, TimeoutError):
                log.warning("The remote agent %s did not confirm that its task is cancelled", task.agent)

        def forget(tx: Transaction) -> None:
            if tx.remote_tasks.of(task.message_id) and task.state == "asking" and not task.caller:
                news = f"The question of {task.agent} was not answered in time, so I have dropped its work."
                tx.outbox.tell(task.conversation_id, tx.conversations.address(task.conversation_id), news)
            tx.remote_tasks.remove(task.message_id)

        await self._store.run(forget)


@asynccontextmanager
async def _connected(agent: AgentSettings) -> AsyncIterator["Remote"]:
    client = await in_thread(importlib.import_module, "gateway.agent.remote.client")
    async with client.connected(agent) as remote:
        yield remote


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


async def _follow(remote: "Remote", handle: Handle, report: Report | None) -> Report:
    """It outlasts an outage of the agent. The caller sets the deadline."""
    wait = FIRST_WAIT_SECONDS
    while not (report and report.is_outcome(handle.answered)):
        await anyio.sleep(wait)
        wait = min(wait * 1.5, LONGEST_WAIT_SECONDS)
        try:
            report = await remote.look(handle.task_id)
        except RemoteError as error:
            if not error.retryable:
                raise
    return report


def _for_the_history(context: TurnContext, said: str) -> str:
    """As a quotation, so that no model takes outside text for its own words."""
    from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, UserPromptPart

    from gateway.agent.history import storable

    quoted = Enclosure(tag="quoted", kind="remote", name=context.name, text=said)
    prompt = "\n".join(each.render() for each in (context.first.envelope, quoted) if each)
    note = f"(The remote agent {context.name} answered this, as quoted.)"
    return storable([ModelRequest([UserPromptPart(prompt)]), ModelResponse([TextPart(note)])])
