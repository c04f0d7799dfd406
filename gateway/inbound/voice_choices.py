"""The `/voice` command, with which each person chooses to see what was heard, and to hear the answer."""

import re

from adapters.message import Message
from gateway.config.model import Config
from gateway.domain.notices import voice as notices
from gateway.domain.notices.catalogue import Notice
from gateway.outbound.speech import can_speak
from gateway.store.database import Transaction

_CHOICE = re.compile(r"(echo|speak)\s+(on|off)", re.IGNORECASE)


def choose(tx: Transaction, config: Config, message: Message, message_id: int, argument: str) -> Notice:
    """Applies a choice such as "speak on", and says how things stand. Anything else changes nothing."""
    channel = message.address.channel
    if found := _CHOICE.fullmatch(argument):
        is_echo = found[1].lower() == "echo"
        tx.preferences.keep(channel, message.sender.id, "echo" if is_echo else "speak", found[2].lower(), message_id)
    if not can_speak(config):
        speak = notices.CANNOT_SPEAK()
    elif tx.preferences.of(channel, message.sender.id).choice("speak"):
        speak = notices.SPEAK_ON()
    else:
        speak = notices.SPEAK_OFF()
    echo = notices.ECHO_ON() if wants_echo(tx, config, message) else notices.ECHO_OFF()
    return notices.CHOICES(echo=echo, speak=speak)


def wants_echo(tx: Transaction, config: Config, message: Message) -> bool:
    chosen = tx.preferences.of(message.address.channel, message.sender.id).choice("echo")
    return config.voice.echo if chosen is None else chosen
