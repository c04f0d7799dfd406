import itertools
import random
from collections import Counter
from datetime import timedelta

import pytest

from adapters.message import Address, Message, Sender
from gates.decision import Decision
from gateway.common.clock import now
from gateway.domain.outbound import ModelText, OutboundMessage
from gateway.store import browsing, tallies
from gateway.store.database import Store
from gateway.store.schema.messages import verdicts
from gateway.store.schema.outbox import outbox
from gateway.store.tallies import Tally
from gateway.store.verdicts import Filter


@pytest.fixture
def tx(tmp_path):
    """With 120 messages, one every ten minutes. The n-th waited n seconds for its answer."""
    chance = random.Random(1)
    with Store(tmp_path) as store, store.transaction() as tx:
        for number in range(1, 121):
            at = now() - timedelta(minutes=10 * (120 - number), seconds=number)
            address = Address(channel=chance.choice("ab"), chat_id=chance.choice("cd"))
            sender = Sender(id=chance.choice("uvw"))
            action = chance.choice(["pass", "pass", "hold", "drop"])
            message = Message(key=str(number), id="", address=address, sender=sender, text="", sent_at=at)
            decision = Decision(action=action, gate="size" if action == "drop" else "")
            message_id = tx.verdicts.add(message, decision, None)
            conversation_id = tx.conversations.open(address)
            tx.inbox.add(message_id, conversation_id, "held", message)
            if action != "hold":
                tx.inbox.close([message_id], "dropped" if action == "drop" else "answered")
            tx.verdicts.db.execute(verdicts.update().where(verdicts.c.id == message_id).values(received_at=at))
            reply_id = tx.outbox.enqueue(OutboundMessage(conversation_id, address, ModelText("Hi"), about=message_id))
            answered = outbox.update().where(outbox.c.id == reply_id)
            tx.outbox.db.execute(answered.values(queued_at=at + timedelta(seconds=number)))
        yield tx


def test_page_by_page_any_two_filters_find_what_a_scan_finds(tx, monkeypatch):
    monkeypatch.setattr(browsing, "WINDOW", 12)
    filters = [("channel", "a"), ("chat_id", "c"), ("user_id", "u"), ("action", "pass"), ("gate", "size")]
    filters += [("state", "held"), ("state", "answered"), ("shadowed", False)]
    for pair in itertools.combinations_with_replacement(filters, 2):
        wanted = Filter(**dict(pair))
        found = []
        before = None
        while True:
            page = tx.browsing.page(wanted, limit=7, before=before)
            found += [each.id for each in page.records]
            if not (before := page.older):
                break
        assert found[::-1] == [each.id for each in tx.verdicts.find(wanted, limit=200)], pair


def test_the_tallies_count_each_message_once_however_far_the_rolling_up_has_come(tx, monkeypatch):
    def counted():
        hours, is_all = tx.tallies.since(now() - timedelta(days=2))
        whole = Tally()
        for each in hours.values():
            whole.add(each)
        return whole, is_all

    before, _ = counted()
    assert before.verdicts == Counter(each.decision.action for each in tx.verdicts.find(Filter(), limit=200))
    assert (before.seconds(0.5), before.seconds(0.95)) == pytest.approx((60, 114), rel=0.05)
    monkeypatch.setattr(tallies, "BATCH", 25)
    assert not counted()[1]
    while tx.tallies.roll_up():
        assert counted()[0].verdicts.total() <= 120
    assert counted() == (before, True)
