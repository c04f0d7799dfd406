"""The commands by which people see and delete what is kept of them: `/memory`, `/privacy` and `/erase`."""

import re
from collections.abc import Callable
from datetime import timedelta

from adapters.message import Message
from gates.redaction.entities import BUILT_IN
from gates.redaction.placeholders import PLACEHOLDER
from gateway.agent.settings import ModelSettings
from gateway.common.clock import now
from gateway.config.model import Config
from gateway.domain.notices import personal as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import OutboundMessage
from gateway.runtime.erasure import erase_user
from gateway.store.database import Transaction
from gateway.store.verdicts import Filter, MessageRecord

MEMORIES_ON_A_PAGE = 20
MOST_DELETED = 50
MOST_HIDDEN_LISTED = 15
LOOK_BACK = 30
BETWEEN_ERASURES = timedelta(hours=1)
"""Erased messages no longer count against the rate limit, so erasing must not be a way around it."""
_DELETE = re.compile(r"(?:delete|forget|remove)\b(.*)", re.IGNORECASE | re.DOTALL)
_ID = re.compile(r"\b(p?)([0-9]{1,9})\b", re.IGNORECASE)


def memory(tx: Transaction, message: Message, argument: str) -> Notice:
    """`argument` is empty, the number of a page, or `delete` and ids. A preference's id begins with p."""
    deletion = _DELETE.fullmatch(argument)
    if deletion and (ids := _ID.findall(deletion[1])):
        return notices.MEMORY(sections=_delete(tx, message, ids[:MOST_DELETED]))
    page = int(argument) if re.fullmatch("[1-9][0-9]{0,3}", argument) else 1
    return notices.MEMORY(sections=_listing(tx, message, page))


def _listing(tx: Transaction, message: Message, page: int) -> list[Notice]:
    person = (message.address.channel, message.sender.id)
    memories = tx.memories.of_chat(message.address)
    later = memories[(page - 1) * MEMORIES_ON_A_PAGE :] or memories
    own = {
        f"p{each.id}": notices.PREFERENCES[each.kind](value=each.value)
        for each in tx.preferences.of(*person).preferences
    }
    of_chat = {str(each.id): each.text for each in later[:MEMORIES_ON_A_PAGE]}
    about_them = [notices.ITEM(id=key, text=each) for key, each in own.items()]
    about_them += [notices.ACCOUNT(server=server) for server in tx.accounts.connected(*person)]

    sections = [notices.ABOUT_YOU(items=about_them)] if about_them else []
    if of_chat:
        sections.append(
            notices.ABOUT_THIS_CHAT(items=[notices.ITEM(id=key, text=each) for key, each in of_chat.items()])
        )
    if left := len(later) - len(of_chat):
        sections.append(notices.MORE_MEMORIES(count=left, page=2 if len(later) == len(memories) else page + 1))
    if own or of_chat:
        sections.append(notices.HOW_TO_DELETE(id=next(iter([*own, *of_chat]))))
    return sections or [notices.NOTHING_KEPT()]


def _delete(tx: Transaction, message: Message, ids: list[tuple[str, str]]) -> list[Notice]:
    deleted: list[str] = []
    unknown: list[str] = []
    for prefix, number in dict.fromkeys(ids):
        if prefix:
            was_kept = tx.preferences.remove(message.address.channel, message.sender.id, int(number))
        else:
            was_kept = tx.memories.remove(message.address, int(number))
        (deleted if was_kept else unknown).append(prefix.lower() + number)
    if deleted:
        tx.request_scrub()
    outcomes = ((notices.DELETED, deleted), (notices.NOT_KEPT, unknown))
    return [sentence(ids=", ".join(listed)) for sentence, listed in outcomes if listed]


def privacy(
    tx: Transaction, config: Config, message: Message, agent: str, is_command: Callable[[Message], object]
) -> Notice:
    """`agent` is the one that answers in this chat."""
    here = list(dict.fromkeys([*_providers(config, agent), *_judges(config)]))
    reader = notices.READ_BY(providers=", ".join(here)) if here else notices.READ_LOCALLY()
    elsewhere = dict.fromkeys(each for name in config.roster for each in _providers(config, name) if each not in here)
    if elsewhere:
        reader = notices.OTHER_AGENTS(reader=reader, providers=", ".join(elsewhere))
    address = message.address
    theirs = Filter(channel=address.channel, chat_id=address.chat_id, user_id=message.sender.id)
    written = [
        record
        for record in tx.verdicts.find(theirs, limit=LOOK_BACK)
        if not (record.origin or (record.envelope and is_command(record.envelope.message)))
    ]
    return notices.PRIVACY(
        reader=reader, hidden=_hidden_in(config, written[-1]) if written else notices.NO_LAST_MESSAGE()
    )


def _providers(config: Config, name: str) -> list[str]:
    agent = config.roster[name]
    if agent.url:
        return [f"{name} ({agent.url.host})"]
    return _hosts_of(config.model.for_agent(agent.model))


def _judges(config: Config) -> list[str]:
    is_used = any(rule.enabled and rule.about for rule in config.gates.rules)
    return _hosts_of(config.model.for_agent(config.judge.model)) if is_used else []


def _hosts_of(model: ModelSettings) -> list[str]:
    """With the host, since a model's name says only which protocol its provider speaks."""
    hosted = [each for each in model.chain if not each.is_local]
    return [f"{each.label} ({each.base_url.host})" if each.base_url else each.label for each in hosted]


def _hidden_in(config: Config, record: MessageRecord) -> Notice:
    if record.envelope is None or record.decision.action in ("hold", "drop"):
        return notices.NOT_READ()
    types = BUILT_IN | config.gates.redact.types
    found = list(dict.fromkeys(each[0] for each in PLACEHOLDER.finditer(record.envelope.render()) if each[1] in types))
    if not found:
        return notices.NOTHING_HIDDEN()
    return notices.HIDDEN(kinds=", ".join(found[:MOST_HIDDEN_LISTED]) + (", …" if found[MOST_HIDDEN_LISTED:] else ""))


def may_erase(tx: Transaction, message: Message) -> bool:
    digest = tx.keys.digest(message.address.channel, message.sender.id)
    return not tx.erasure.was_recorded("user", digest, since=now() - BETWEEN_ERASURES)


def erase(tx: Transaction, config: Config, message: Message) -> int:
    """Also erases the command itself, and a DM with it. Returns the conversation in which the sender is told so."""
    address = message.address
    user_id = message.sender.id
    language = tx.languages.of_person(address, user_id, message.sender.language)
    erase_user(tx, address.channel, user_id, keep_spending=bool(config.budgets.per_user))
    tx.request_scrub()
    conversation_id = tx.conversations.open(address, user_id)
    tx.outbox.enqueue(OutboundMessage(conversation_id, address, notices.ERASED(), language=language))
    return conversation_id
