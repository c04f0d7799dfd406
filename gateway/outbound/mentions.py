"""Turns "@Ben" in an answer into a mention that notifies, if Ben is the sender or somebody whom the sender mentioned.

Any other "@" stays text, so a model can never notify a group, everyone, or a person of its own choosing.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from adapters.markup.document import Document, Span
from adapters.message import Sender
from gates.redaction.placeholders import placeholders_in, restore
from gateway.domain.notices import messaging
from gateway.store.database import Transaction
from gateway.store.outbox import Reply
from gateway.store.verdicts import Filter

LOOK_BACK = 20
"""A request often takes several messages, and only the first names the person."""
_GROUP_WORDS = {"all", "channel", "everyone", "here"}


def mentionable(tx: Transaction, reply: Reply) -> dict[str, str]:
    """User ids by name, in lower case. A first name counts too, unless two of them share it."""
    is_passed_on = reply.notice_key == messaging.FROM.key
    if "@" not in reply.text or not reply.message_id or not (reply.kind == "answer" or is_passed_on):
        return {}
    ids: defaultdict[str, set[str]] = defaultdict(set)
    for person in people_named(tx, reply.message_id):
        name = person.name.lower()
        for spelling in {name, name.partition(" ")[0]} - _GROUP_WORDS - {""}:
            ids[spelling].add(person.id)
    return {name: found.pop() for name, found in ids.items() if len(found) == 1}


def people_named(tx: Transaction, message_id: int) -> list[Sender]:
    """The senders of that message's turn, and those whom they have lately mentioned there, with their real names."""
    if (asked := tx.verdicts.get(message_id)) is None:
        return []
    home = asked.address
    recent = tx.verdicts.find(Filter(channel=home.channel, chat_id=home.chat_id), limit=LOOK_BACK)
    related = [
        each
        for each in recent
        if (asked.lead_id and each.lead_id == asked.lead_id)
        or (each.sender.id == asked.sender.id and each.address.thread_id == home.thread_id)
    ]
    messages = [each.envelope.message for each in (asked, *related) if each.envelope and each.decision.action != "drop"]
    people = [person for each in messages for person in (each.sender, *each.mentions) if person.id and person.name]
    values = tx.vault.values(home, placeholders_in(" ".join(each.name for each in people)))
    return list(dict.fromkeys(Sender(id=each.id, name=restore(each.name, values)) for each in people))


def with_mentions(document: Document, people: Mapping[str, str]) -> Document:
    if not people:
        return document
    names = "|".join(map(re.escape, sorted(people, key=len, reverse=True)))
    # Chinese leaves no space around a name, so only Latin letters and digits beside it make it part of another word.
    pattern = re.compile(rf"(?<![A-Za-z0-9_./@-])@({names})(?![A-Za-z0-9_À-ɏ]|[.-][A-Za-z0-9])", re.IGNORECASE)
    return tuple(piece for span in document for piece in _pieces(span, pattern, people))


def _pieces(span: Span, pattern: re.Pattern[str], people: Mapping[str, str]) -> Iterator[Span]:
    done = 0
    if not (span.link or span.styles & {"code", "block"}):
        for found in pattern.finditer(span.text):
            if user_id := people.get(found[1].lower()):
                if found.start() > done:
                    yield replace(span, text=span.text[done : found.start()])
                yield replace(span, text=found[0], mention=user_id)
                done = found.end()
    if done < len(span.text) or not done:
        yield replace(span, text=span.text[done:])
