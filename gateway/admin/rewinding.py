"""Brings a backup up to date with what cannot be taken back, before it replaces the database.

The chats have seen what was sent since, and whoever was forgotten or unpaired since must stay so.
"""

from gateway.domain.notices import admin as notices
from gateway.domain.notices.catalogue import Notice
from gateway.domain.outbound import OutboundMessage
from gateway.runtime.cancel import stop_messages
from gateway.runtime.copies import erase_copies
from gateway.runtime.erasure import erase_chat, erase_footprint, erase_user
from gateway.store.database import Transaction
from gateway.store.rewinding import Rewinding


def catch_up(rewinding: Rewinding) -> int:
    """Returns how many chats will be told that they have lost a request or a schedule."""
    past, present = rewinding.transactions()
    losses: list[tuple[int, Notice]] = [
        (each, notices.LOST_REQUEST()) for each in sorted(rewinding.conversations_losing_requests())
    ]
    for schedule in rewinding.lost_schedules():
        if schedule.conversation_id:
            # Without its prompt, whose placeholders the backup may not know.
            losses.append((schedule.conversation_id, notices.LOST_SCHEDULE(timing=schedule.timing)))

    rewinding.carry_over_progress()
    for message_id in rewinding.ended_since():
        stop_messages(past, [message_id])
    last_erasure_id = rewinding.last_erasure_id()
    _repeat_erasures(rewinding, past, present)
    rewinding.carry_over_records(last_erasure_id)

    for conversation_id, notice in losses:
        address = present.conversations.address(conversation_id)
        reopened = past.conversations.open(address, rewinding.owner_of(conversation_id))
        past.outbox.enqueue(OutboundMessage(reopened, address, notice))
    return len({conversation_id for conversation_id, _ in losses})


def _repeat_erasures(rewinding: Rewinding, past: Transaction, present: Transaction) -> None:
    for channel, user_id in rewinding.users_erased_since("pairing"):
        if not present.pairings.is_paired(channel, user_id):
            past.pairings.revoke(channel, user_id)
    for channel, user_id in rewinding.users_erased_since("user"):
        erase_user(past, channel, user_id)
    for channel, chat_id in rewinding.chats_erased_since():
        erase_chat(past, channel, chat_id)
    for digest in rewinding.erased_since("user") | rewinding.erased_since("chat"):
        erase_copies(past, digest)
    # An edited message is erased too: its new words may hold placeholders that the backup does not know.
    for digest in rewinding.erased_since("message"):
        erase_copies(past, digest)
        for message in past.message_erasure.find(digest):
            erase_footprint(past, message)
    past.preferences.remove_recorded(rewinding.erased_since("preference"))
    past.accounts.discard_recorded(rewinding.erased_since("account"))
    rewinding.remove_memories_and_schedules()
