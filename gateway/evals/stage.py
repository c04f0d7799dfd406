"""Plays one case through the daemon's own intake, turns and delivery, on a database of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from operator import attrgetter

import anyio

from adapters.message import Address, Attachment, Message, Sender
from gates.decision import Decision
from gates.redaction.placeholders import Marked, placeholders_in
from gates.verdict import Candidate, Facts
from gateway.agent.context import TurnContext
from gateway.agent.loop import AgentLoop
from gateway.agent.models import Models
from gateway.agent.plugins.installed import Plugins
from gateway.agent.team.delegating import settle
from gateway.agent.tools import approvals
from gateway.agent.tools.arguments import spelled
from gateway.agent.tools.pool import every_tool
from gateway.agent.tools.tool import Tool
from gateway.agent.tools.visible import SEARCH
from gateway.app.core import Core
from gateway.common.clock import now
from gateway.evals.outcome import Exchange, Outcome
from gateway.evals.script import Say, Script
from gateway.evals.understudies import CaseAgents, CaseTools, Recorder, trusting_placeholders
from gateway.runtime.live_config import LiveConfig
from gateway.runtime.workers.cluster import Cluster
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem
from gateway.store.outbox import Chat
from gateway.store.verdicts import Filter, MessageRecord

LOOK_SECONDS = 0.05
SOMEBODY = "eval"
_ALL = 100_000
_UNHEARD = Decision(action="drop", gate="addressed", reason="not addressed to the bot")


@dataclass(frozen=True, kw_only=True)
class Company:
    """What is slow to load, and the same for every case."""

    live: LiveConfig
    models: Models
    plugins: Plugins
    tools: Sequence[Tool]
    seconds: float


class Stage:
    def __init__(self, company: Company, script: Script, store: Store) -> None:
        self._company, self._script, self._store = company, script, store
        self._live = live = trusting_placeholders(company.live) if script.redacted else company.live
        self._chat, self._tools = Recorder(), CaseTools(company.tools, script)
        self._core = Core(store, live, Cluster(), CaseAgents(store, live, script), company.plugins.commands)
        self._address = Address(channel=script.channel, chat_id=script.chat_id, direct=script.direct)
        self._records: list[MessageRecord] = []
        self._exchanges: list[Exchange] = []
        self._problems: list[str] = []
        self._typed: list[Marked] = []
        """The case's messages and tool results. A value may be found there by the words beside it, and only there."""

    async def play(self, words: Iterable[str]) -> Outcome:
        company, core = self._company, self._core
        await self._store.run(self._read_through)
        agent = AgentLoop(self._store, self._live, self._tools, company.plugins, models=company.models)
        async with anyio.create_task_group() as tasks:
            core.open_channel(tasks, self._address.channel, self._chat)
            core.start(tasks)
            tasks.start_soon(core.turns.run, agent)
            for number, say in enumerate(self._script.messages, 1):
                if not self._problems:
                    await self._exchange(say, message := self._message(number, say))
            tasks.cancel_scope.cancel()
        return await self._store.run(lambda tx: self._outcome(tx, message, words))

    def _read_through(self, tx: Transaction) -> None:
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
            # Apart, so that a long case is not a flood.
            sent_at=say.time or now() - timedelta(minutes=len(self._script.messages) - number),
            mentioned=say.mentioned,
            voice=say.voice,
            attachments=(audio,) if audio else (),
        )

    def _sender(self, say: Say) -> Sender:
        sender, channel = Sender(id=say.user_id or SOMEBODY, name=say.user, groups=say.groups), self._address.channel
        if channel == "sms" and sender.id.startswith("+"):  # its adapter keeps numbers from the model
            return replace(sender, id=self._store.keys.pseudonym(channel, sender.id), private_id=sender.id)
        return sender

    async def _exchange(self, say: Say, message: Message) -> None:
        self._chat.shown.clear()
        if say.paired or not say.user_id:
            await self._store.run(lambda tx: _pair(tx, message))
        with anyio.move_on_after(self._company.seconds) as patience:
            await self._core.intake.accept(message)
            await self._until_idle()
        if patience.cancelled_caught:
            self._problems.append(f"message {message.id} had no answer within {self._company.seconds:g} s (--timeout)")
        await self._store.run(self._take_note)

    async def _until_idle(self) -> None:
        """The work may pass from lane to lane, and only the database knows when all of it is done."""
        while any(left := await self._store.run(self._left_to_do)):
            for conversation_id in left[0]:
                self._core.turns.wake(conversation_id, interrupting=False)
            await anyio.sleep(LOOK_SECONDS)

    def _left_to_do(self, tx: Transaction) -> tuple[Sequence[int], Sequence[Chat]]:
        """The lanes of turns and of replies, once it has done the daemon's chores and the approvers' part."""
        settle(tx, self._live.config)
        for call in tx.calls.asking():
            answer = self._script.tools.get(call.tool)
            approvals.answer(tx, call.code or "", "denied" if answer and not answer.approve else "approved", SOMEBODY)
        channels = [self._address.channel]
        return tx.inbox.conversations_waiting(channels), tx.outbox.chats_waiting(channels)

    def _take_note(self, tx: Transaction) -> None:
        records = tx.verdicts.find(Filter(), limit=_ALL, after=self._records[-1].id if self._records else 0)
        self._records += records
        replies = sorted(
            (each for record in records for each in tx.outbox.replies_to(record.id, None)), key=attrgetter("id")
        )
        replied = "\n\n".join(each.text for each in replies if each.call_id is None)
        own = records[0] if records else None
        said = own.envelope.message.text if own and own.envelope else ""
        decision = own.decision if own else _UNHEARD
        self._exchanges.append(Exchange(said=said, decision=decision, replied=self._hidden(tx, replied)))
        for record in records:
            if record.state in ("failed", "unreadable") or record.decision.gate == "adapter":
                told = (each.text for each in replies if each.message_id == record.id and each.kind == "notice")
                self._problems.append(f"a turn failed: {' '.join(told) or record.decision.reason or 'a subtask'}")

    def _outcome(self, tx: Transaction, message: Message, words: Iterable[str]) -> Outcome:
        calls = [call for record in self._records for call in tx.calls.of_turn(record.id)]
        read = [each.envelope.render() for each in self._records if each.envelope and each.lead_id]
        entry = InboxItem(id=0, conversation_id=0, state="ready", decision=_UNHEARD, envelope=None, original=message)
        tools = every_tool(
            TurnContext(self._live.config, [entry]), [*self._company.plugins.tools, *self._tools.tools()]
        )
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
            hidden={text: self._hidden(tx, text) for text in words},
        )

    def _hidden(self, tx: Transaction, text: str) -> str:
        *_, marked = self._live.pipeline.redaction.sharing([*self._typed, self._marked(tx, text)])
        return tx.vault.numbered(self._address, lambda numbering: marked.fill(numbering(SOMEBODY)))

    def _marked(self, tx: Transaction, text: str, *, voice: bool = False) -> Marked:
        message = replace(self._message(0, self._script.messages[0]), text=text, voice=voice)
        facts = Facts(ours=True, known=tx.vault.known(self._address))
        return self._live.pipeline.redaction.marked(Candidate(message=message, facts=facts))


def _pair(tx: Transaction, message: Message) -> None:
    address, user_id = message.address, message.sender.id
    tx.pairings.revoke(address.channel, user_id)
    tx.pairings.approve(tx.pairings.request(address.channel, user_id, tx.conversations.open(address, user_id)))
