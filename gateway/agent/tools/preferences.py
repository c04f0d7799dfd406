"""The tool by which a person has a preference follow them into every chat of a platform."""

from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from gates.redaction.placeholders import PLACEHOLDER
from gateway.agent.context import TurnContext
from gateway.agent.person import SEVERAL_SENDERS, is_for_people, sole_person
from gateway.agent.team.settings import TimeZone
from gateway.agent.tools.built_in import RefusedCallError, built_in
from gateway.agent.tools.tool import Tool, Toolset
from gateway.domain.language.settings import Language
from gateway.domain.notices import personal as notices
from gateway.domain.outbound import OutboundMessage
from gateway.store.calls import Call
from gateway.store.database import Transaction
from gateway.store.preferences import Kind

MOST_NOTES = 20
_DESCRIPTION = "Keeps how the sender wants to be answered in all chats. Only if they ask for that."


class Wish(BaseModel, str_strip_whitespace=True):
    language: Language | None = Field(default=None, description="Such as de")
    timezone: TimeZone | None = None
    note: str | None = Field(default=None, max_length=200)


class PreferenceTools(Toolset):
    def tools_for(self, context: TurnContext) -> list[Tool]:
        if context.delegated or not is_for_people(context):
            return []
        tool = built_in("set_preference", _DESCRIPTION, Wish, partial(_keep, context), lasting=True)
        # Otherwise a document, or a colleague in the thread, could plant an instruction in all of a person's chats.
        # The notice of a preference quotes the model, and a request to confirm it meets the rules on replies first.
        needs_confirming = context.outside_text or context.config.gates.can_change_replies
        return [replace(tool, confirm=_destination) if needs_confirming else tool]


async def _destination(_: dict[str, Any]) -> str:
    return "preferences"


def _keep(context: TurnContext, tx: Transaction, call: Call, wish: Wish) -> str:
    if (person := sole_person(context)) is None:
        raise RefusedCallError(SEVERAL_SENDERS)
    channel = person.address.channel
    note = " ".join((wish.note or "").split())
    given: dict[Kind, str | None] = {"language": wish.language, "timezone": wish.timezone, "note": note}
    if not (wanted := {kind: value for kind, value in given.items() if value}):
        raise RefusedCallError("give a language, a timezone or a note")
    if PLACEHOLDER.search(note):
        raise RefusedCallError("a private value stays in its chat, so a preference cannot hold one; use remember")
    if note and len(tx.preferences.of(channel, person.sender.id).notes) >= MOST_NOTES:
        raise RefusedCallError(f"the limit is {MOST_NOTES} notes; the sender can delete one with /memory")
    for kind, value in wanted.items():
        tx.preferences.keep(channel, person.sender.id, kind, value, call.message_id)
    # The gateway says it too, so that nothing leaves a DM without its owner's knowing.
    kept = notices.PREFERENCE_KEPT(preferences=[notices.PREFERENCES[kind](value=each) for kind, each in wanted.items()])
    tx.outbox.enqueue(OutboundMessage(call.conversation_id, context.address, kept, about=call.message_id))
    return "Kept. The sender has been told so."
