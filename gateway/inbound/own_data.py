"""The commands by which people see and delete what is kept of them: `/memory`, `/privacy` and `/erase`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from adapters.message import Message
from gates.pipeline import Pipeline
from gates.redaction.entities import BUILT_IN
from gates.redaction.placeholders import PLACEHOLDER
from gateway.agent.settings import ModelSettings
from gateway.common.clock import now
from gateway.common.errors import AbandonedError
from gateway.config.model import Config
from gateway.domain.notices import personal as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import OutboundMessage
from gateway.inbound.screener import Screener
from gateway.runtime.erasure import erase_user
from gateway.store.database import Transaction
from gateway.store.inbox import InboxItem
from gateway.store.memories import Memory
from gateway.store.preferences import Preference
from gateway.store.verdicts import Filter, MessageRecord

MEMORIES_ON_A_PAGE = 20
MOST_DELETED = 50
MOST_HIDDEN_LISTED = 15
LOOK_BACK = 30
BETWEEN_ERASURES = timedelta(hours=1)
"""Erased messages no longer count against the rate limit, so erasing must not be a way around it."""
_DELETE = re.compile(r"(?:delete|forget|remove)\b(.*)", re.IGNORECASE | re.DOTALL)
_ID = re.compile(r"\b(p?)([0-9]{1,9})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    """One page of `/memory`."""

    preferences: Sequence[Preference]
    servers: Sequence[str]
    memories: Sequence[Memory]
    more: Notice | None

    @property
    def model_words(self) -> list[str]:
        notes = [each.value for each in self.preferences if each.kind == "note"]
        return list(dict.fromkeys([*notes, *(each.text for each in self.memories)]))

    def notice(self, reviewed: Mapping[str, Notice | str]) -> Notice:
        """`reviewed` has what the rules on replies made of the model's words."""
        own = {
            f"p{each.id}": notices.PREFERENCES[each.kind](value=reviewed.get(each.value, each.value))
            for each in self.preferences
        }
        of_chat = {str(each.id): reviewed.get(each.text, each.text) for each in self.memories}
        about_them = [notices.ITEM(id=key, text=each) for key, each in own.items()]
        about_them += [notices.ACCOUNT(server=server) for server in self.servers]

        sections = [notices.ABOUT_YOU(items=about_them)] if about_them else []
        if of_chat:
            items = [notices.ITEM(id=key, text=each) for key, each in of_chat.items()]
            sections.append(notices.ABOUT_THIS_CHAT(items=items))
        if self.more:
            sections.append(self.more)
        if own or of_chat:
            sections.append(notices.HOW_TO_DELETE(id=next(iter([*own, *of_chat]))))
        return notices.MEMORY(sections=sections or [notices.NOTHING_KEPT()])


def memory(tx: Transaction, message: Message, argument: str) -> Notice:
    """`argument` is empty, the number of a page, or `delete` and ids. A preference's id begins with p."""
    if ids := _ids_to_delete(argument):
        return notices.MEMORY(sections=_delete(tx, message, ids))
    return _listing(tx, message, _page(argument)).notice({})


def page_to_review(pipeline: Pipeline, message: Message, argument: str) -> int | None:
    """The page that `/memory` asks for, if rules on replies must see it first. They may ask a judge, which is slow."""
    return _page(argument) if pipeline.has_rules("reply", message.address) and not _ids_to_delete(argument) else None


async def reviewed_memory(screener: Screener, item: InboxItem, page: int) -> Notice:
    """Each entry meets the rules by itself, so that one which is withheld can still be deleted by its id."""
    listing = await screener.store.run(lambda tx: _listing(tx, item.original, page), durable=False)
    try:
        results = await screener.screen_all("reply", listing.model_words, item)
    except AbandonedError:
        return notices.WITHHELD_ENTRY()
    shown = (notices.WITHHELD_ENTRY() if each.stopped else each.text for each in results)
    return listing.notice(dict(zip(listing.model_words, shown, strict=True)))


def _ids_to_delete(argument: str) -> list[tuple[str, str]]:
    deletion = _DELETE.fullmatch(argument)
    return _ID.findall(deletion[1])[:MOST_DELETED] if deletion else []


def _page(argument: str) -> int:
    return int(argument) if re.fullmatch("[1-9][0-9]{0,3}", argument) else 1


def _listing(tx: Transaction, message: Message, page: int) -> Listing:
    person = (message.address.channel, message.sender.id)
    memories = tx.memories.of_chat(message.address)
    later = memories[(page - 1) * MEMORIES_ON_A_PAGE :] or memories
    more = None
    if left := len(later[MEMORIES_ON_A_PAGE:]):
        more = notices.MORE_MEMORIES(count=left, page=2 if len(later) == len(memories) else page + 1)
    preferences = tx.preferences.of(*person).preferences
    return Listing(preferences, list(tx.accounts.connected(*person)), later[:MEMORIES_ON_A_PAGE], more)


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
