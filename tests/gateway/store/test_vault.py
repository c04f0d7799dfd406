"""A value that a chat has hidden stays hidden there, under its own placeholder."""

import pytest
from sqlalchemy import event

from gates.redaction.placeholders import placeholders_in, restore
from gates.verdict import Facts
from gateway.store.schema.access import vault
from tests.gates.building import message, pipeline
from tests.gateway.world import on_both_databases

FOUND = (
    "SSN 536228726; 身分證 A123456780; card 4111 1111 1111 1111; call (415) 555-0122; "
    "my password is Zx9!kqPw28 and her password is Grün#2024x"
)
AGAIN = 'is 536228726 or a123456780_x on ref4111111111111111, 4155550122,DB_X=Zx9!kqPw28;{"a":"Gr\\u00fcn#2024x"}'
HIDDEN = (
    'is [US_SSN_1] or [TW_NATIONAL_ID_1]_x on ref[CREDIT_CARD_1], [PHONE_NUMBER_1],DB_X=[SECRET_1];{"a":"[SECRET_2]"}'
)


def stored(store, text, chat_id="C1", settings=""):
    said = message(text, chat_id=chat_id)
    with store.transaction() as tx:
        marked = pipeline(settings).screen(said, Facts(known=tx.vault.known(said.address)), "tool_result").text
        return tx.vault.numbered(said.address, lambda numbering: marked.fill(numbering("U1")))


def shown(store, text):
    with store.transaction() as tx:
        return restore(text, tx.vault.values(message().address, placeholders_in(text)))


def as_after_the_upgrade(store):
    with store.transaction() as tx:
        tx.vault.db.execute(vault.update().values(fingerprint=None, shape="unindexed"))


@on_both_databases
@pytest.mark.parametrize("upgraded", [False, True])
def test_values_of_every_type_stay_hidden_in_their_chat_alone(store, upgraded):
    stored(store, FOUND)
    if upgraded:
        as_after_the_upgrade(store)
    assert stored(store, AGAIN) == HIDDEN
    assert stored(store, "ZX9!KQPW28") == "[SECRET_1]"
    assert shown(store, "[PHONE_NUMBER_1] [SECRET_1] [US_SSN_1]") == "(415) 555-0122 [SECRET_1] [US_SSN_1]"
    assert stored(store, "is 536228726 on it?", chat_id="C2") == "is 536228726 on it?"


def test_a_phone_number_of_which_an_earlier_version_kept_only_the_hash_stays_hidden(store):
    settings = "gates.redact.treat.PHONE_NUMBER = 'hide'"
    stored(store, "call (415) 555-0122", settings=settings)
    as_after_the_upgrade(store)
    assert stored(store, "x4155550122", settings=settings) == "x[PHONE_NUMBER_1]"


def test_an_everyday_word_that_was_once_a_password_does_not_vanish(store):
    assert stored(store, "postgres://app:postgres@db/x").count("[SECRET_1]") == 2
    assert stored(store, "is postgres up?") == "is postgres up?"


def test_later_values_push_none_out_and_no_query_reads_them_all(store):
    stored(store, FOUND)
    stored(store, "\n".join(f"user{number}@example.com" for number in range(3000)))
    steps = []

    def count_steps(connection):
        connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 1)

    if store.shared:
        pytest.skip("it counts the steps of SQLite's virtual machine")
    event.listen(store.backend.engine, "begin", count_steps)
    assert stored(store, f"{AGAIN} new@example.com") == f"{HIDDEN} [EMAIL_ADDRESS_3001]"
    assert shown(store, "[EMAIL_ADDRESS_7]") == "user6@example.com"
    assert 0 < len(steps) < 3000
