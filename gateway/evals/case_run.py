"""Plays one case through the daemon's own intake, turns and delivery, on a database of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from operator import attrgetter

import anyio

from adapters.message import Address, Attachment, Message, Sender
from gates.decision import Decision
from gates.redaction.marked import Marked
from gates.redaction.placeholders import placeholders_in
from gates.verdict import Candidate, Facts
from gateway.agent.context import TurnContext
from gateway.agent.loop import AgentLoop
from gateway.agent.models import Models
from gateway.agent.plugins.installed import Plugins
from gateway.agent.team.delegating import settle
from gateway.agent.tools.tool import Tool
from gateway.agent.tools.visible import SEARCH
from gateway.app.core import Core
from gateway.app.toolsets import ToolServices, build_tool_pool
from gateway.common.clock import now
from gateway.evals.fakes import FakeChat, FakeRemoteAgents, FakeTools
from gateway.evals.outcome import Exchange, Outcome
from gateway.evals.script import Say, Script
from gateway.inbound import approvals
from gateway.inbound.held import dismiss
from gateway.outbound.tool_arguments import spelled
from gateway.runtime.live_config import LiveConfig, Snapshot
from gateway.runtime.workers.cluster import Cluster
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem
from gateway.store.outbox import Chat
from gateway.store.verdicts import Filter, MessageRecord

POLL_SECONDS = 0.05
DEFAULT_USER = "eval"
_ALL = 100_000
_NOT_ADDRESSED = Decision(action="drop", gate="addressed", reason="not addressed to the bot")


@dataclass(frozen=True, kw_only=True)
class Resources:
    """What is slow to load, and the same for every case."""

    snapshot: Snapshot
    redacted_snapshot: Snapshot
    """For cases made from stored text, whose placeholders the usual gates would take for imitations."""
    models: Models
    plugins: Plugins
    tools: Sequence[Tool]
    seconds: float


class CaseRun:
    """One run of one case, with fakes in place of the chat, the MCP tools and the remote agents."""

    def __init__(self, resources: Resources, script: Script, store: Store) -> None:
        self._resources = resources
        self._script = script
        self._store = store
        self._live = live = LiveConfig(resources.redacted_snapshot if script.redacted else resources.snapshot)
        self._chat = FakeChat()
        self._tools = FakeTools(resources.tools, script)
        self._core = Core(store, live, Cluster(), FakeRemoteAgents(script), resources.plugins.commands)
        self._pool = build_tool_pool(
            ToolServices(
                store=store, live=live, channels=self._core.channels, plugins=resources.plugins, servers=self._tools
            )
        )
        self._address = Address(channel=script.channel, chat_id=script.chat_id, direct=script.direct)
        self._records: list[MessageRecord] = []
        self._exchanges: list[Exchange] = []
        self._problems: list[str] = []
        self._typed: list[Marked] = []
        """The case's messages and tool results. A value may be found there by the words beside it, and only there."""

    async def play(self, words: Iterable[str]) -> Outcome:
        resources = self._resources
        core = self._core
        await self._store.run(self._find_private_values)
        agent = AgentLoop(self._store, self._live, self._pool, resources.plugins, models=resources.models)
        async with anyio.create_task_group() as tasks:
            core.open_channel(tasks, self._address.channel, self._chat)
            core.start(tasks)
            tasks.start_soon(core.turns.run, agent)
            for number, say in enumerate(self._script.messages, 1):
                if not self._problems:
                    await self._exchange(say, message := self._message(number, say))
            tasks.cancel_scope.cancel()
        return await self._store.run(lambda tx: self._outcome(tx, message, words))

    def _find_private_values(self, tx: Transaction) -> None:
        results = (text for each in self._script.tools.values() for text in (each.result, *each.results))
        said = (self._marked(tx, say.text, voice=say.voice) for say in self._script.messages)
        self._typed = [each for each in (*said, *(self._marked(tx, text) for text in results)) if each.findings]

    def _message(self, number: int, say: Say) -> Message:
        audio = say.audio and Attachment(
            kind="audio", name=say.audio.name, size=say.audio.stat().st_size, reference={"path": str(say.audio)}
        )
        return Message(
            key=str(number),
            id=str(number),
            address=self._address,
            sender=self._sender(say),
            text=say.text,
            # A minute apart, so that a long case does not meet the rate limit.
            sent_at=say.time or now() - timedelta(minutes=len(self._script.messages) - number),
            mentioned=say.mentioned,
            voice=say.voice,
            attachments=(audio,) if audio else (),
        )

    def _sender(self, say: Say) -> Sender:
        sender = Sender(id=say.user_id or DEFAULT_USER, name=say.user, groups=say.groups)
        channel = self._address.channel
        if channel == "sms" and sender.id.startswith("+"):  # its adapter keeps numbers from the model
            return replace(sender, id=self._store.keys.pseudonym(channel, sender.id), private_id=sender.id)
        return sender

    async def _exchange(self, say: Say, message: Message) -> None:
        self._chat.shown.clear()
        if say.paired or not say.user_id:
            await self._store.run(lambda tx: _pair(tx, message))
        with anyio.move_on_after(self._resources.seconds) as deadline:
            await self._core.intake.accept(message)
            await self._until_idle()
        if deadline.cancelled_caught:
            self._problems.append(
                f"message {message.id} had no answer within {self._resources.seconds:g} s (--timeout)"
            )
        await self._store.run(self._record_exchange)

    async def _until_idle(self) -> None:
        """Polls, since work may pass between conversations and only the database knows when all of it is done."""
        while any(left := await self._store.run(self._left_to_do)):
            for conversation_id in left[0]:
                self._core.turns.wake(conversation_id, interrupting=False)
            await anyio.sleep(POLL_SECONDS)

    def _left_to_do(self, tx: Transaction) -> tuple[Sequence[int], Sequence[Chat]]:
        """Does the housekeeping's and the approvers' part. Returns the conversations and chats that still have work."""
        settle(tx, self._live.config)
        channels = [self._address.channel]
        # A request that is decided before it is sent would be posted as a plain notice, and so count as an answer.
        for call in () if tx.outbox.chats_waiting(channels) else tx.calls.asking():
            answer = self._script.tools.get(call.tool)
            approvals.answer(
                tx, call.code or "", "denied" if answer and not answer.approve else "approved", DEFAULT_USER
            )
        for item in tx.inbox.held_results():
            dismiss(tx, item.id, "discarded")
        return tx.inbox.conversations_waiting(channels), tx.outbox.chats_waiting(channels)

    def _record_exchange(self, tx: Transaction) -> None:
        records = tx.verdicts.find(Filter(), limit=_ALL, after=self._records[-1].id if self._records else 0)
        self._records += records
        replies = sorted(
            (each for record in records for each in tx.outbox.replies_to(record.id, None)), key=attrgetter("id")
        )
        replied = "\n\n".join(each.text for each in replies if each.call_id is None)
        own = records[0] if records else None
        said = own.envelope.message.text if own and own.envelope else ""
        decision = own.decision if own else _NOT_ADDRESSED
        self._exchanges.append(Exchange(said=said, decision=decision, replied=self._redacted(tx, replied)))
        for record in records:
            if record.state in ("failed", "unreadable") or record.decision.gate == "adapter":
                notices = (each.text for each in replies if each.message_id == record.id and each.kind == "notice")
                self._problems.append(f"a turn failed: {' '.join(notices) or record.decision.reason or 'a subtask'}")

    def _outcome(self, tx: Transaction, message: Message, words: Iterable[str]) -> Outcome:
        calls = [call for record in self._records for call in tx.calls.of_turn(record.id)]
        read = [each.envelope.render() for each in self._records if each.envelope and each.lead_id]
        item = InboxItem(
            id=0, conversation_id=0, state="ready", decision=_NOT_ADDRESSED, envelope=None, original=message
        )
        tools = self._pool.tools(TurnContext(self._live.config, [item]))
        unanswered = (
            f"{name} was called and not run: it may have side effects, and has no answer under inputs.tools"
            for name in dict.fromkeys(self._tools.unanswered)
        )
        return Outcome(
            exchanges=self._exchanges,
            answer="\n\n".join(self._chat.shown),
            values=tx.vault.values(self._address, placeholders_in(" ".join(spelled(c.arguments) for c in calls))),
            read="\n".join([*read, *(call.result for call in calls)]),
            tools=frozenset([SEARCH, *(tool.name for tool in tools)]),
            calls=calls,
            tasks=[task for record in self._records for task in tx.tasks.of_chain(record.id)],
            spent=tx.spending.total(),
            problems=[*self._problems, *unanswered],
            redacted={text: self._redacted(tx, text) for text in words},
        )

    def _redacted(self, tx: Transaction, text: str) -> str:
        *_, marked = self._live.pipeline.redaction.sharing([*self._typed, self._marked(tx, text)])
        return tx.vault.numbered(self._address, lambda numbering: marked.fill(numbering(DEFAULT_USER)))

    def _marked(self, tx: Transaction, text: str, *, voice: bool = False) -> Marked:
        message = replace(self._message(0, self._script.messages[0]), text=text, voice=voice)
        facts = Facts(ours=True, known=tx.vault.known(self._address))
        return self._live.pipeline.redaction.marked(Candidate(message=message, facts=facts))


def _pair(tx: Transaction, message: Message) -> None:
    address = message.address
    user_id = message.sender.id
    tx.pairings.revoke(address.channel, user_id)
    tx.pairings.approve(tx.pairings.request(address.channel, user_id, tx.conversations.open(address, user_id)))
