"""The list of messages, and the page of one message. They show placeholders, except in a call to approve."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from gates.redaction.placeholders import PLACEHOLDER
from gateway.runtime.telemetry.tree import trace_of
from gateway.store.browsing import Page, Search
from gateway.store.database import Transaction
from gateway.store.directory import Entry, Kind
from gateway.web.console.forms import number, parameter, path_id, span
from gateway.web.console.frame import Frame
from gateway.web.console.parts import Parts
from gateway.web.console.waiting import held_of, to_approve
from gateway.web.refusal import RefusalError

SHOWN = 30
MOST_SUGGESTED = 8
FILTERS = ("words", "user", "chat", "since", "until", "channel", "action", "state", "gate", "shadow")


@dataclass(frozen=True)
class _Meant:
    """The person or chat that an admin has typed."""

    channel: str = ""
    id: str = ""
    candidates: list[Entry] = field(default_factory=list)
    """If the name fits several."""


async def messages(frame: Frame, parts: Parts, request: Request) -> Response:
    typed = {name: parameter(request, name) for name in FILTERS}
    channels = await parts.channels()
    config = frame.live.config
    since, until = span(request, config.timezone)
    start = number(request, "before")
    own_names = {each.name.lstrip("#"): key for key, each in config.chats.items() if each.name}

    def read(tx: Transaction) -> dict[str, Any]:
        user = _meant(tx, "person", typed["user"], channels)
        chat = _meant(tx, "chat", own_names.get(typed["chat"].casefold().lstrip("#"), typed["chat"]), channels)
        wanted = Search(
            channel=user.channel or chat.channel or typed["channel"].lower(),
            chat_id=chat.id,
            user_id=user.id,
            action=typed["action"].lower(),
            state=typed["state"].lower(),
            gate=typed["gate"],
            shadowed=bool(typed["shadow"]),
            since=since,
            until=until,
            words=typed["words"],
        )
        is_impossible = len({user.channel, chat.channel, typed["channel"].lower()} - {""}) > 1
        page = Page([], None) if is_impossible else tx.browsing.page(wanted, limit=SHOWN, before=start)
        return {
            "page": page,
            "candidates": {"user": user.candidates[:MOST_SUGGESTED], "chat": chat.candidates[:MOST_SUGGESTED]},
            "passed_over": _passed_over(tx, wanted),
            "releasers": _releasers(tx, [each.id for each in page.records]),
        }

    values = await frame.store.run(read, durable=False)
    cut_short = bool(values["page"].older and len(values["page"].records) < SHOWN)
    values |= {"before": start, "typed": typed, "channels": channels, "cut_short": cut_short}
    return await frame.page(
        request, "messages.html", rules=[f"rule:{each.name}" for each in config.gates.rules], **values
    )


async def message(frame: Frame, request: Request) -> Response:
    def read(tx: Transaction) -> dict[str, Any]:
        if (record := tx.verdicts.get(path_id(request))) is None:
            raise RefusalError(404, "There is no such message.", "It may have been erased, or have grown too old.")
        calls = tx.calls.of_turn(record.lead_id or record.id)
        envelope = record.envelope
        text = "\n".join([envelope.message.text, *(each.text for each in envelope.enclosures)]) if envelope else ""
        return {
            "record": record,
            "held": held_of(tx, record) if record.state == "held" else None,
            "placeholders": list(dict.fromkeys(each[0] for each in PLACEHOLDER.finditer(text))),
            "replies": tx.outbox.replies_to(record.id, record.turn_id),
            "calls": [(each, to_approve(tx, request, each)) for each in calls],
            "actions": tx.actions.about([record.id]),
            "releasers": _releasers(tx, [record.id]),
            "trace": trace_of(tx, record.id),
        }

    types = sorted(frame.live.config.gates.redact.types)
    return await frame.page(request, "message.html", types=types, **await frame.store.run(read, durable=False))


def _meant(tx: Transaction, kind: Kind, typed: str, channels: Container[str]) -> _Meant:
    """A name or a part of one, an id, or `channel:id`. Some ids have a colon of their own."""
    channel, colon, rest = typed.partition(":")
    if colon and channel.lower() in channels:
        return _Meant(channel.lower(), rest.strip())
    if not typed:
        return _Meant()
    found = tx.directory.search(kind, typed)
    found = (
        [each for each in found if each.id == typed]
        or tx.directory.find(kind, typed)
        or [each for each in found if each.name]
    )
    return _Meant(found[0].channel, found[0].id) if len(found) == 1 else _Meant(id=typed, candidates=found)


def _passed_over(tx: Transaction, wanted: Search) -> list[Entry]:
    """The groups in which a message that the admin is looking for may have gone by, because it was not for the bot."""
    if wanted.chat_id:
        chats = [tx.directory.get("chat", wanted.channel, wanted.chat_id)]
    else:
        chats = [*tx.directory.search("chat", channel=wanted.channel)] if wanted.user_id or wanted.words else []
    found = [each for each in chats if each and each.unaddressed_at]
    return sorted(found, key=lambda each: each.unaddressed_at or each.seen_at, reverse=True)[:3]


def _releasers(tx: Transaction, message_ids: list[int]) -> dict[int | None, str]:
    return {each.message_id: each.admin for each in tx.actions.about(message_ids) if each.kind == "release"}
