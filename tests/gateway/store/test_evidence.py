"""The queries behind the console's names, search, counts and export, on both databases."""

import json
from datetime import timedelta

from adapters.message import Address, Message, Sender
from gates.decision import Decision, Step
from gateway.admin.export import export
from gateway.admin.missed_values import erase_value
from gateway.common.clock import now
from gateway.domain.envelope import Envelope
from gateway.store import monthly_counts
from gateway.store.browsing import Search
from tests.gateway.world import on_both_databases

ROOM = Address(channel="slack", chat_id="C1")


def add(tx, text):
    message = Message(key=text, id="1", address=ROOM, sender=Sender(id="U1"), text=text, sent_at=now())
    steps = (Step(gate="rule:tag", action="pass", reason="matched: labelled"),)
    decision = Decision(action="rewrite", steps=steps, findings=("EMAIL_ADDRESS",))
    return tx.verdicts.add(message, decision, Envelope(message=message))


@on_both_databases
def test_messages_are_counted_once_found_exported_and_erased_by_a_value(store, monkeypatch):
    monkeypatch.setattr(monthly_counts, "UNCOMMITTED", timedelta(0))
    with store.transaction() as tx:
        first = add(tx, '100% of "Große Str." for [EMAIL_ADDRESS_1]')
        add(tx, "1000 for [EMAIL_ADDRESS_1] and [EMAIL_ADDRESS_2]")
        tx.calls.add(tx.conversations.open(ROOM), first, 0, [{"tool": "mail", "arguments": {"to": "x"}}])
        tx.calls._move(tx.calls.of_turn(first)[0], "done", real_values=["[EMAIL_ADDRESS_1]"])
    with store.transaction() as tx:
        counts = tx.monthly_counts
        assert (counts.roll_up(), counts.roll_up()) == (False, False)
        assert counts.sums("hidden", "name", "source") == {("EMAIL_ADDRESS", "messages"): 3}
        assert (counts.sums("rule", "name"), counts.sums("released", "source")) == ({("tag",): 2}, {("mail",): 1})
        for words, found in (("100%", [first]), ('"GROSSE', [first]), ("slack", [])):
            assert [
                each.id for each in tx.browsing.page(Search(words=words, since=now() - timedelta(1)), limit=9).records
            ] == found
    lines = "".join(export(store, "jsonl", now() - timedelta(1), None)).splitlines()
    assert [json.loads(each)["kind"] for each in lines] == ["verdict", "verdict", "tool_call"]
    assert len(erase_value(store, "große str").digests) == 1
    with store.transaction() as tx:
        assert (tx.verdicts.get(first), tx.monthly_counts.releases(9)) == (None, [])


@on_both_databases
def test_a_name_is_found_however_it_is_typed_and_expires(store):
    with store.transaction() as tx:
        tx.directory.note("chat", "slack", "C1", "#Finance")
        tx.directory.note("chat", "slack", "C1", "")
        assert [each.key for each in tx.directory.find("chat", " #ＦＩＮＡＮＣＥ")] == ["slack:C1"]
        assert tx.directory.get("chat", "slack", "C1").label == "#Finance"
        tx.directory.expire(now() + timedelta(1))
        assert tx.directory.search("chat") == []
