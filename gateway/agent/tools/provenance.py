"""Where an address or a value in a tool call came from: the sender, outside text, or nowhere but the model.

It is worked out from the chat's latest stored messages and calls, so nothing more is kept for it. What is older than
those counts as unknown, which at worst asks for an approval.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from gates.redaction.placeholders import PLACEHOLDER
from gateway.agent.context import TurnContext
from gateway.agent.tools.addresses import searchable, stands_whole
from gateway.domain.envelope import Envelope
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.verdicts import Filter

LATEST_MESSAGES = 200
LATEST_CALLS = 200
Origin = Literal["sender", "outside", "unknown"]


class _Exchange(NamedTuple):
    """A tool call, as text that is `searchable`."""

    arguments: str
    result: str
    is_outside_text: bool


@dataclass
class Provenance:
    """What a chat's model has read, sorted by who wrote it."""

    own: list[str] = field(default_factory=list)
    """The words of the turn's senders, and an admin's instructions."""
    others: list[str] = field(default_factory=list)
    """Files, quotes, other people's messages and remote agents' answers."""
    calls: Sequence[Call] = ()
    """Oldest first."""
    remote_answers: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def origin_of(self, address: str) -> Origin:
        if stands_whole(address, self._own_text):
            return "sender"
        if stands_whole(address, self._others_text):
            return "outside"
        for arguments, result, outside in self._exchanges:
            if stands_whole(address, arguments):
                break  # the model wrote it first, so a result that repeats it proves nothing
            if stands_whole(address, result):
                return "outside" if outside else "sender"
        return "unknown"

    def origin_of_value(self, placeholder: str) -> Origin:
        if placeholder in self._own_placeholders:
            return "sender"
        return "outside" if placeholder in self._outside_placeholders else "unknown"

    def given_by(self, source: str) -> set[str]:
        """The placeholders of the values that came from that server or remote agent."""
        given = {each for answer in self.remote_answers[source] for each in _placeholders(answer)}
        for call in self.calls:
            if call.disclosure and call.disclosure.destination == source and _was_made(call):
                # One that went there as a placeholder may come back as one, and the server never had its value.
                echoed = _placeholders(json.dumps(call.arguments)) - set(call.real_values)
                given |= _placeholders(call.result) - echoed
        return given

    @cached_property
    def _own_text(self) -> str:
        return searchable("\n".join(self.own))

    @cached_property
    def _others_text(self) -> str:
        return searchable("\n".join(self.others))

    @cached_property
    def _exchanges(self) -> list[_Exchange]:
        return [
            _Exchange(
                searchable(json.dumps(call.arguments, ensure_ascii=False)),
                searchable(call.result) if _was_made(call) else "",
                call.outside_text,
            )
            for call in self.calls
        ]

    @cached_property
    def _own_placeholders(self) -> set[str]:
        return _placeholders(self._own_text)

    @cached_property
    def _outside_placeholders(self) -> set[str]:
        found = _placeholders(self._others_text)
        written: set[str] = set()
        for arguments, result, _ in self._exchanges:
            written |= _placeholders(arguments)
            found |= _placeholders(result) - written
        return found

    def add(self, envelope: Envelope, *, by_sender: bool) -> None:
        (self.own if by_sender else self.others).append(envelope.message.text)
        self.others += [each.text for each in envelope.enclosures]


def read_provenance(tx: Transaction, context: TurnContext) -> Provenance:
    address = context.address
    provenance = Provenance(own=[context.agent.instructions], calls=tx.calls.latest_in_chat(address, LATEST_CALLS))
    for record in tx.verdicts.find(Filter(channel=address.channel, chat_id=address.chat_id), limit=LATEST_MESSAGES):
        if record.envelope is None:
            continue
        if record.origin == "remote":
            provenance.add(record.envelope, by_sender=False)
            provenance.remote_answers[f"agent:{record.envelope.by}"].append(record.envelope.message.text)
        elif not record.origin and record.lead_id:  # by a person, and taken into a turn
            provenance.add(record.envelope, by_sender=record.sender.id in context.sender_ids)
    # What a model wrote before it had read any outside text speaks for the sender.
    if not (context.delegated and context.delegated.outside_text):
        for item in context.entries:
            if item.envelope:
                provenance.add(item.envelope, by_sender=True)
    for memory in tx.memories.of_chat(address):
        if not memory.outside_text:
            (provenance.others if memory.is_by_others(context.sender_ids) else provenance.own).append(memory.text)
    return provenance


def _was_made(call: Call) -> bool:
    """Tools that act only on the database have no disclosure. They return the model's own words, as `recall` does."""
    return call.disclosure is not None and call.state in ("done", "failed")


def _placeholders(text: str) -> set[str]:
    return {found[0] for found in PLACEHOLDER.finditer(text)}
