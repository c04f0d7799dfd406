"""The commands that people type in a chat. They pass the door of the gates, and cost no model call."""

import re
from collections import Counter
from dataclasses import replace

from adapters.message import Message
from gateway.config.model import Config
from gateway.screening import Screened
from gateway.store.database import Transaction

COMMANDS = {
    "help": "What I can do",
    "new": "Start afresh: I stop reading what was said here so far",
    "stop": "Stop the answer that I am working on, and skip what waits",
    "status": "The model, and what I am doing here",
    "whoami": "Your id and role, as admins know them",
}
AFRESH = "Starting afresh."
_ALIASES = {"start": "help"}  # what Telegram sends when a person opens the bot
_TYPED = re.compile(r"\s*[/!](\w+)\s*")


def command_in(message: Message) -> str | None:
    """`!` does for `/` in Slack's threads, where the client keeps a slash to itself."""
    found = None if message.attachments else _TYPED.fullmatch(message.text)
    name = _ALIASES.get(found[1].lower(), found[1].lower()) if found else None
    return name if name in COMMANDS else None


def carry_out(tx: Transaction, config: Config, command: str, screened: Screened, message_id: int) -> int:
    """Returns the conversation."""
    message = screened.original
    conversation_id = tx.conversations.open(message.address, message.sender.id)
    if command == "new":
        tx.inbox.put(message_id, conversation_id, "reset", replace(message, quotes=()))
        return conversation_id
    match command:
        case "stop":
            reply = _stop(tx, conversation_id)
        case "status":
            reply = _status(tx, config, conversation_id)
        case "whoami":
            who, chat = f"{message.address.channel}:{message.sender.id}", message.address.chat_id
            reply = f"You are {who}, in the role {', '.join(screened.roles)}. This chat is {chat}."
        case _:
            about = config.agent.description or "Write to me or send a voice note. In a group, mention me."
            listed = (f"/{name}: {description}" for name, description in COMMANDS.items())
            reply = "\n".join([about, *listed, "Where a slash does not get through, write !help, !new and so on."])
    tx.inbox.close([message_id], "answered")
    tx.outbox.tell(conversation_id, message.address, reply, about=message_id)
    return conversation_id


def _stop(tx: Transaction, conversation_id: int) -> str:
    waiting = [each for each, state in tx.inbox.states(conversation_id).items() if state not in ("held", "reset")]
    tx.inbox.close(waiting, "stopped")
    return "Stopped." if waiting else "There was nothing to stop."


def _status(tx: Transaction, config: Config, conversation_id: int) -> str:
    counts = Counter(tx.inbox.states(conversation_id).values())
    return (
        f"Model: {config.model.label}\n"
        f"Messages here: {counts['taken']} being answered, {counts['ready'] + counts['unread']} waiting, "
        f"{counts['held']} held\n"
        f"Turns that I remember: {len(tx.history.sizes(conversation_id))}"
    )
