"""The cursor from which a channel backfills, under a clock that was wrong for a while."""

from datetime import timedelta

from adapters.message import Address, Message, Sender
from gates.decision import Decision
from gateway.common.clock import now
from gateway.store.schema.messages import cursors, verdicts
from tests.gateway.world import on_both_databases

FAST = timedelta(hours=2)


def receive(tx, minutes_ago):
    sent_at = now() - timedelta(minutes=minutes_ago)
    address = Address(channel="slack", chat_id="C1")
    message = Message(key=str(minutes_ago), id="1", address=address, sender=Sender(id="U1"), text="", sent_at=sent_at)
    return tx.verdicts.add(message, Decision(action="pass"), None), sent_at


def test_a_moment_read_from_a_slow_clock_does_not_move_the_cursor_back(store):
    with store.transaction() as tx:
        before = tx.channels.cursor("slack", now())
        tx.channels.advance("slack", now() - timedelta(days=100))
        assert tx.channels.cursor("slack", now()) == before


@on_both_databases
def test_a_cursor_in_the_future_falls_back_once_and_does_not_follow_later_messages(store):
    def written_while_fast():
        tx.channels.db.execute(cursors.update().values(caught_up_at=now() + FAST))
        return tx.channels.cursor("slack", now())

    with store.transaction() as tx:
        tx.channels.cursor("slack", now())
        early_id, early = receive(tx, minutes_ago=60)
        _, latest = receive(tx, minutes_ago=30)
        assert early < (fallen_back := written_while_fast()) < latest

        receive(tx, minutes_ago=1)
        assert tx.channels.cursor("slack", now()) == fallen_back

        tx.channels.db.execute(verdicts.update().where(verdicts.c.id == early_id).values(received_at=now() + FAST))
        assert written_while_fast() < early
