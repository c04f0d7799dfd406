import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select

from adapters.message import Address
from gateway.common.clock import now
from gateway.domain.notices.delivery import UNDELIVERED
from gateway.domain.outbound import ModelText, OutboundFile, OutboundMessage
from gateway.store.database import Store
from gateway.store.schema.outbox import outbox, outbox_attachments
from tests.gateway.store.rows import filled
from tests.gateway.world import on_both_databases

ADDRESS = Address(channel="slack", chat_id="C1")
FILES = (OutboundFile("salaries.csv", "text/csv", b"Amy,91000"), OutboundFile("chart.png", "image/png", b"\0\xff"))


def enqueue(tx, body, **details):
    return tx.outbox.get(tx.outbox.enqueue(OutboundMessage(tx.conversations.open(ADDRESS), ADDRESS, body, **details)))


@on_both_databases
def test_attachments_are_encrypted_and_go_with_their_message(store):
    def by_retention(tx):
        tx.retention.delete_messages(now() + timedelta(days=1), 100)

    for erase in (lambda tx: tx.erasure.user("slack", "U1"), lambda tx: tx.erasure.chat("slack", "C1"), by_retention):
        with store.transaction() as tx:
            reply = enqueue(tx, ModelText("Here."), attachments=FILES, about_user="slack:U1")
            tx.outbox.mark_sent(reply, "17.5")
            assert tx.outbox.attachments(reply) == FILES
            stored = repr(tx.outbox.db.execute(select(outbox_attachments)).all())
            assert "salaries" not in stored
            assert "91000" not in stored
            erase(tx)
            assert tx.outbox.db.execute(select(outbox_attachments)).all() == []


@pytest.mark.parametrize(("draft_id", "repeats"), [(None, 0), ("17.5", 0), ("", 1)])
def test_a_draft_that_may_have_been_posted_counts_as_a_possible_duplicate(store, draft_id, repeats):
    with store.transaction() as tx:
        reply = tx.outbox.set_draft_id(enqueue(tx, ModelText("Whole.")), draft_id)
        assert tx.outbox.begin_attempt(reply).repeats == repeats
        assert tx.outbox.note_draft(reply, "18.5").repeats == repeats


@on_both_databases
def test_a_conversation_has_one_draft_and_only_the_end_of_its_turn_replaces_it(store):
    with store.transaction() as tx:
        draft = tx.outbox.set_draft_id(enqueue(tx, ModelText("Hal"), draft=True), "17.5")
        assert enqueue(tx, ModelText("Half"), draft=True).id == draft.id
        assert enqueue(tx, UNDELIVERED()).id != draft.id
        assert [each.text for each in tx.outbox.drafts(ADDRESS)] == ["Half"]

        ending = enqueue(tx, UNDELIVERED(), ends_turn=True)
        assert (ending.id, ending.draft_id, ending.state) == (draft.id, "17.5", "waiting")
        assert (ending.kind, ending.notice_key) == ("notice", "delivery.undelivered")
        assert not tx.outbox.drafts(ADDRESS)


@pytest.mark.parametrize(
    ("kind", "text", "key", "about_user"),
    [
        ("notice", "slack:U1 asks to be let in. See: gatehouse pair", "admission.pairing_alert", "slack:U1"),
        ("answer", "slack:U1 asks to be let in. See: gatehouse pair", "", ""),
        (
            "notice",
            "I had an answer for you, but it could not be delivered here. Please ask again.",
            UNDELIVERED.key,
            "",
        ),
    ],
)
def test_a_notice_that_the_release_stored_gets_its_key(tmp_path, kind, text, key, about_user):
    filled(tmp_path, revision="0008")
    with closing(sqlite3.connect(tmp_path / "gatehouse.db")) as db, db:
        db.execute("UPDATE outbox SET kind = ?, text = ?, message_id = NULL", (kind, text))
    with Store(tmp_path) as store, store.transaction() as tx:
        assert tx.outbox.db.execute(select(*outbox.c["text", "notice_key", "about_user"])).one() == (
            text,
            key,
            about_user,
        )
