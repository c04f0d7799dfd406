"""Finds out who will read a notice, and in which language."""

from dataclasses import dataclass

from sqlalchemy import select

from adapters.message import Address
from gateway.domain.language.wording import Wording
from gateway.store.preferences import Preferences
from gateway.store.repository import Repository
from gateway.store.schema.messages import conversations, verdicts
from gateway.store.verdicts import ENVELOPE

LOOK_BACK = 20
"""Messages of one person. Discord tells a person's language only when they use a command or a button."""


@dataclass(frozen=True)
class Languages(Repository):
    wording: Wording

    def of_reader(self, address: Address, conversation_id: int, about: int | None, hint: str = "") -> str:
        """The reader is the sender of the message that the notice is `about`, or else the person whose DM it is."""
        user_id = None
        if about:
            on_this_platform = (verdicts.c.id == about, verdicts.c.channel == address.channel)
            user_id = self.db.scalar(select(verdicts.c.user_id).where(*on_this_platform))
        if not user_id:
            user_id = self.db.scalar(select(conversations.c.owner_id).where(conversations.c.id == conversation_id))
        return self.of_person(address, user_id or "", hint)

    def of_person(self, address: Address, user_id: str, hint: str = "") -> str:
        """Their own choice, else the chat's language, else their app's. `hint` is their app's, if the caller has it."""
        of_chat = self.wording.of_chat(address)
        if not user_id:
            return self.wording.choose(of_chat)
        chosen = Preferences(self.db, self.keys).of(address.channel, user_id).language
        return self.wording.choose(chosen, of_chat, hint or self._of_their_app(address.channel, user_id))

    def _of_their_app(self, channel: str, user_id: str) -> str:
        theirs = select(verdicts.c.envelope).where(verdicts.c.channel == channel, verdicts.c.user_id == user_id)
        latest = theirs.order_by(verdicts.c.sent_at.desc()).limit(LOOK_BACK)
        for stored in self.db.scalars(latest).all():
            # Most have no language, and are not worth parsing.
            if stored and '"language"' in stored and (tag := ENVELOPE.validate_json(stored).message.sender.language):
                return tag
        return ""
