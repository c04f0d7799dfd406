"""Whom a message in a group is meant for, as far as that shows without reading it."""

from adapters.message import Message


def expects_answer(message: Message) -> bool:
    """A DM or a mention always gets one."""
    return message.address.direct or message.mentioned


def is_for_a_colleague(message: Message) -> bool:
    """Such as "@Ben lunch at 12?" in a thread that the bot follows. The bot says nothing to it, not even a notice."""
    return message.to_someone_else and not expects_answer(message)
