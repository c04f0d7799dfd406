"""A person's first and last name share the number of the full name, and are restored as they should read."""

from gateway.store.erasure import blank_values
from gateway.store.schema.access import vault
from tests.gateway.store.test_vault import shown, stored
from tests.gateway.world import on_both_databases


@on_both_databases
def test_a_chat_keeps_its_people_apart_and_restores_each_form(store):
    assert stored(store, "Amy says: customer Amy McDonald") == "[PERSON_FIRST_NAME_1] says: customer [PERSON_1]"
    assert stored(store, "Name: SCHMIDT, ANNA") == "Name: [PERSON_2]"
    later = "Anna Schmidt asked; tell Anna, Ms Schmidt and Amy. Mr Quill knows."
    hidden = stored(store, later)
    assert hidden == (
        "[PERSON_2] asked; tell [PERSON_FIRST_NAME_2], Ms [PERSON_LAST_NAME_2] and [PERSON_FIRST_NAME_1]. "
        "Mr [PERSON_3] knows."
    )
    assert shown(store, hidden) == later.replace("Anna Schmidt", "SCHMIDT, ANNA")
    assert shown(store, "[PERSON_1], Ms [PERSON_LAST_NAME_1]") == "Amy McDonald, Ms McDonald"
    assert stored(store, "tell Anna", chat_id="C2") == "tell Anna"
    assert "AS_TYPED" in stored(store, "who is [PERSON_FIRST_NAME_2]?")


def test_a_first_name_that_expired_comes_back_with_its_person(store):
    stored(store, "customer Anna Schmidt")
    with store.transaction() as tx:
        tx.vault.db.execute(blank_values(vault.c.type == "PERSON_FIRST_NAME"))
    assert stored(store, "customer Anna Schmidt, or Anna") == "customer [PERSON_1], or [PERSON_FIRST_NAME_1]"
    assert shown(store, "[PERSON_FIRST_NAME_1]") == "Anna"


def test_a_treatment_of_people_covers_their_first_names(store):
    settings = "gates.redact.treat.PERSON = 'hide'"
    stored(store, "customer Anna Schmidt", settings=settings)
    assert shown(store, stored(store, "ask Anna", settings=settings)) == "ask [PERSON_FIRST_NAME_1]"
