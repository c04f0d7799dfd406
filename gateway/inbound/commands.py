"""The commands that people type in a chat. They pass the door of the gates. Only `compact` calls a model."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from adapters.message import Message
from gateway.agent.cost.own import own_cost
from gateway.agent.tools import approvals
from gateway.config.model import Config
from gateway.inbound.screening import Screened
from gateway.runtime.cancel import stop_messages
from gateway.store.database import Transaction

COMMANDS = {
    "help": "What I can do",
    "new": "Start afresh: I stop reading what was said here so far",
    "compact": "Summarise what was said here so far, to make room",
    "stop": "Stop the answer that I am working on, and skip what waits",
    "status": "The model, and what I am doing here",
    "cost": "What your messages have cost, today and this month",
    "whoami": "Your id and role, as admins know them",
}
AFRESH = "Starting afresh."
_ALIASES = {"start": "help"}  # what Telegram sends when a person opens the bot
_TYPED = re.compile(r"\s*+[/!](?:(approve|deny)\s++([a-z]{5})|(\w++))\s*+", re.IGNORECASE)


@dataclass(frozen=True)
class Command:
    name: str
    code: str = ""


def command_in(message: Message) -> Command | None:
    """`!` does for `/` in Slack, whose client keeps a slash to itself."""
    if message.attachments or not (found := _TYPED.fullmatch(message.text)):
        return None
    if found[1]:
        return Command(found[1].lower(), found[2])
    name = _ALIASES.get(found[3].lower(), found[3].lower())
    return Command(name) if name in (*COMMANDS, "approve", "deny") else None


def carry_out(
    tx: Transaction, config: Config, command: Command, screened: Screened, message_id: int, offered: Mapping[str, str]
) -> list[int]:
    """`offered` are the commands of plugins. Returns the conversations whose work has changed."""
    message = screened.original
    conversation_id = tx.conversations.open(message.address, message.sender.id)
    to_wake = [conversation_id]
    who = f"{message.address.channel}:{message.sender.id}"
    match command.name:
        case "new" | "compact":
            tx.inbox.add(message_id, conversation_id, "command", replace(message, text=command.name, quotes=()))
            return to_wake
        case "stop":
            to_wake = tx.conversations.with_asides(message.address)
            reply = _stop(tx, to_wake)
        case "status":
            reply = _status(tx, config, conversation_id)
        case "cost":
            reply = own_cost(tx, config, message)
        case "whoami":
            reply = f"You are {who}, in the role {', '.join(screened.roles)}. This chat is {message.address.chat_id}."
        case "approve" | "deny" if not _may_approve(config, screened):
            reply = "You may not approve or deny tool calls. The request stays open for an approver."
        case "approve" | "deny":
            call, reply = approvals.answer(tx, command.code, "approved" if command.name == "approve" else "denied", who)
            to_wake += [call.conversation_id] if call else []
        case _:
            agent = config.roster[config.agent_for(message.address.channel)]
            about = agent.description or "Write to me or send a voice note. In a group, mention me."
            listed = (f"/{name}: {description[:100]}" for name, description in {**COMMANDS, **offered}.items())
            reply = "\n".join([about, *listed, "Where a slash does not get through, write !help, !new and so on."])
    tx.inbox.close([message_id], "answered")
    tx.outbox.tell(conversation_id, message.address, reply, about=message_id)
    return to_wake


def _may_approve(config: Config, screened: Screened) -> bool:
    """Whoever is on the chat page has signed in with the admin's token."""
    roles = {role.casefold() for role in screened.roles}
    return screened.original.address.channel == "web" or bool(roles & config.tools.approvers)


def _stop(tx: Transaction, conversation_ids: list[int]) -> str:
    states = (each for conversation_id in conversation_ids for each in tx.inbox.states(conversation_id).items())
    waiting = [message_id for message_id, state in states if state not in ("held", "command")]
    stop_messages(tx, waiting)
    asking = tx.remote_tasks.drop_questions(conversation_ids)
    return "Stopped." if waiting or asking else "There was nothing to stop."


def _status(tx: Transaction, config: Config, conversation_id: int) -> str:
    counts = Counter(tx.inbox.states(conversation_id).values())
    context = tx.history.context(conversation_id)
    return (
        f"Model: {config.model.label}\n"
        f"Messages here: {counts['taken']} being answered, {counts['ready'] + counts['unread']} waiting, "
        f"{counts['held']} held, {counts['parked']} set aside for an approval or a subtask\n"
        f"Turns that I remember: {len(tx.history.sizes(conversation_id, context))}"
    ) + (f"\nPlan:\n{context.plan}" if context.plan else "")
