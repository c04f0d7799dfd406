"""The commands that people type in a chat. They meet only the admission gates. Only `compact` calls the agent."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Literal

from adapters.message import Address, Message
from gates.pipeline import Pipeline
from gates.verdict import Facts
from gateway.config.chat_agents import agent_in
from gateway.config.model import Config
from gateway.domain.notices import accounts as account_notices
from gateway.domain.notices import budgets as budget_notices
from gateway.domain.notices import commands as notices
from gateway.domain.notices import personal as personal_notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.usage import NANO, dollars, today
from gateway.inbound import approvals, own_data, sign_ins, voice_choices
from gateway.inbound.record import notify_sender
from gateway.inbound.screening import ScreenedMessage
from gateway.runtime.cancel import withdraw_messages
from gateway.store.database import Transaction
from gateway.store.questions import GivenAnswer

COMMANDS = {name: description().text for name, description in notices.DESCRIPTIONS.items()}
MAX_DESCRIPTION = 100
_ALIASES = {"start": "help"}  # what Telegram sends when a person opens the bot
_WITH_ARGUMENT = ("voice", "memory", "erase", "connect", "disconnect", "answer")
_UNLISTED = ("approve", "deny", "decline", *_WITH_ARGUMENT)
"""The message that calls for one of these spells it out."""
_TYPED = re.compile(r"\s*+[/!](\w++)(?:\s++(.*))?", re.DOTALL)
_CODE = re.compile("[a-z]{5}", re.IGNORECASE)


@dataclass(frozen=True)
class Command:
    name: str
    code: str = ""
    """Of the request that `approve` or `deny` answers."""
    argument: str = field(default="", repr=False)
    """Whatever follows the name. It meets no redaction, so it is never stored in the clear."""


def command_in(message: Message) -> Command | None:
    """`!` may stand for `/`, since Slack's client keeps a slash to itself."""
    if message.attachments or not (found := _TYPED.fullmatch(message.text)):
        return None
    name = _ALIASES.get(found[1].lower(), found[1].lower())
    rest = (found[2] or "").strip()
    if name in ("approve", "deny") and _CODE.fullmatch(rest):
        return Command(name, rest)
    if rest:
        return Command(name, argument=rest) if name in _WITH_ARGUMENT else None
    return Command(name) if name in (*COMMANDS, *_UNLISTED) else None


def was_called_for(tx: Transaction, command: Command, message: Message) -> bool:
    """Whether it answers a request of the bot's, and so may be typed just as that spells it, without a mention."""
    if command.name in ("answer", "decline"):
        return _open_question(tx, message) is not None
    return bool(command.code and tx.calls.by_code(command.code.lower()))


@dataclass(frozen=True)
class CommandRunner:
    config: Config
    pipeline: Pipeline
    plugin_commands: Mapping[str, str]
    """Their descriptions, by name."""

    def run(self, tx: Transaction, command: Command, screened: ScreenedMessage, message_id: int) -> list[int]:
        """Returns the conversations whose work has changed."""
        message = screened.original
        address = message.address
        conversation_id = tx.conversations.open(address, message.sender.id)
        changed = [conversation_id]
        user = f"{address.channel}:{message.sender.id}"
        match command.name:
            case "new" | "compact":
                tx.inbox.add(message_id, conversation_id, "command", replace(message, text=command.name, quotes=()))
                return changed
            case "memory" if page := own_data.page_to_review(self.pipeline, message, command.argument):
                tx.inbox.add(message_id, conversation_id, "command", replace(message, text=f"memory {page}", quotes=()))
                return changed
            case "stop":
                changed = tx.conversations.with_asides(address)
                reply = _stop(tx, changed)
            case "status":
                reply = self._status(tx, message, conversation_id)
            case "cost":
                reply = self._cost(tx, message)
            case "voice":
                reply = voice_choices.choose(tx, self.config, message, message_id, command.argument)
            case "whoami":
                reply = notices.WHOAMI(user=user, roles=", ".join(screened.roles), chat_id=address.chat_id)
            case "erase" if command.argument.lower() == "confirm" and own_data.may_erase(tx, message):
                return [own_data.erase(tx, self.config, message)]
            case "memory" | "privacy" | "erase" | "connect" | "disconnect" | "answer" | "decline":
                reply = self._personal(tx, command, message)
            case "approve" | "deny" if not (
                self._may_approve(screened) or approvals.is_theirs_to_answer(tx, command.code, user)
            ):
                reply = notices.NOT_AN_APPROVER()
            case "approve" | "deny":
                verdict: Literal["approved", "denied"] = "approved" if command.name == "approve" else "denied"
                answer = approvals.answer(tx, command.code, verdict, user, typed_in=message)
                reply = answer.notice
                changed += [answer.call.conversation_id] if answer.call else []
            case _:
                reply = self._help(tx, message)
        tx.inbox.close([message_id], "answered")
        notify_sender(tx, conversation_id, message, message_id, reply)
        return changed

    def _personal(self, tx: Transaction, command: Command, message: Message) -> Notice:
        """The commands that concern only their sender's own data, accounts and answers."""
        match command.name:
            case "memory":
                return own_data.memory(tx, message, command.argument)
            case "privacy":
                return own_data.privacy(tx, self.config, message, self._agent_here(tx, message), command_in)
            case "erase" if own_data.may_erase(tx, message):
                return personal_notices.ERASE_WARNING()
            case "erase":
                return personal_notices.ERASED_RECENTLY()
            case "connect":
                return sign_ins.take_code(tx, message, command.argument)
            case "disconnect":
                return sign_ins.disconnect(tx, message, command.argument)
        if (question_id := _open_question(tx, message)) is None:
            return account_notices.NO_QUESTION()
        tx.questions.answer(question_id, GivenAnswer(command.argument if command.name == "answer" else None))
        return account_notices.PASSED_ON()

    def _may_approve(self, screened: ScreenedMessage) -> bool:
        """Whoever is on the chat page has signed in with the admin's token."""
        roles = {role.casefold() for role in screened.roles}
        return screened.original.address.channel == "web" or bool(roles & self.config.tools.approvers)

    def _agent_here(self, tx: Transaction, message: Message) -> str:
        """The agent that the rules give this chat, or else the one that they gave its latest message."""
        routed = self.pipeline.screen(message, Facts(), "routing").candidate.agent
        routed = routed or message.agent or tx.verdicts.latest_agent(message.address)
        return agent_in(self.config, message.address, routed)

    def _help(self, tx: Transaction, message: Message) -> Notice:
        agent = self.config.roster[self._agent_here(tx, message)]
        of_plugins = {name: text[:MAX_DESCRIPTION] for name, text in self.plugin_commands.items()}
        built_in = {name: description() for name, description in notices.DESCRIPTIONS.items()}
        descriptions: dict[str, Notice | str] = {**built_in, **of_plugins}
        lines = [notices.HELP_LINE(name=name, description=each) for name, each in descriptions.items()]
        return notices.HELP(introduction=agent.description or notices.INTRODUCTION(), commands=lines)

    def _status(self, tx: Transaction, message: Message, conversation_id: int) -> Notice:
        counts = Counter(tx.inbox.states(conversation_id).values())
        context = tx.history.context(conversation_id)
        status = notices.STATUS(
            answerer=self._answerer(self._agent_here(tx, message)),
            running=counts["taken"],
            waiting=counts["ready"] + counts["unread"],
            held=counts["held"],
            parked=counts["parked"],
            turns=len(tx.history.revisions(conversation_id, after=context.history_after)),
        )
        if not context.plan or self.pipeline.may_change_reply(message):  # the plan is older than the rule
            return status
        return notices.STATUS_WITH_PLAN(status=status, plan=context.plan)

    def _answerer(self, name: str) -> Notice:
        agent = self.config.roster[name]
        if agent.url:
            return notices.REMOTE_AGENT(agent=name)
        model = self.config.model.for_agent(agent.model).label
        return notices.AGENT_AND_MODEL(agent=name, model=model) if self.config.agents else notices.MODEL(model=model)

    def _cost(self, tx: Transaction, message: Message) -> Notice:
        budget = self.config.budgets.for_sender(message)
        day = today(self.config.timezone)

        def spent(since: date, limit: Decimal | None) -> Notice:
            total = tx.spending.total(since, day, channel=message.address.channel, user_id=message.sender.id)
            if total.requests == 1:
                cost = budget_notices.COST_OF_ONE_REQUEST(amount=str(total))
            else:
                cost = budget_notices.COST_OF_REQUESTS(amount=str(total), count=total.requests)
            return cost if limit is None else budget_notices.WITH_BUDGET(cost=cost, limit=dollars(round(limit * NANO)))

        return budget_notices.OWN_COST(today=spent(day, budget.day), month=spent(day.replace(day=1), budget.month))


def _open_question(tx: Transaction, message: Message) -> int | None:
    return tx.questions.open_for(tx.conversations.with_asides(message.address), message.sender.id)


def has_work_to_stop(tx: Transaction, address: Address) -> bool:
    return bool(_stoppable(tx, tx.conversations.with_asides(address)))


def _stoppable(tx: Transaction, conversation_ids: list[int]) -> list[int]:
    states = (each for conversation_id in conversation_ids for each in tx.inbox.states(conversation_id).items())
    return [message_id for message_id, state in states if state not in ("held", "command")]


def _stop(tx: Transaction, conversation_ids: list[int]) -> Notice:
    waiting = _stoppable(tx, conversation_ids)
    withdraw_messages(tx, waiting)
    asking = tx.remote_tasks.drop_questions(conversation_ids)
    return notices.STOPPED() if waiting or asking else notices.NOTHING_TO_STOP()
