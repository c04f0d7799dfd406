"""Every table is accounted for by erasure. A new one fails here until `forget` reaches it or it is listed."""

from gateway.runtime.erasure import erase_chat, erase_user
from gateway.store.schema.directory import directory
from tests.gateway.store.rows import VALUES, contents, filled
from tests.gateway.world import on_both_databases

NOBODYS = {
    "account_secrets": "the encrypted tokens of an account that is nobody's any more, until they have been revoked",
    "agent_spending": "sums of money",
    "alerts": "the gateway's own sentences",
    "budget_warnings": "keyed hashes",
    "chat_bindings": "the ids of the chats that the admins' rules name",
    "chat_moves": "the old and new ids of groups, which the configuration may rely on",
    "counting": "an id and a time",
    "collections": "counts of the team's documents",
    "cursors": "a time for each channel",
    "documents": "the index of the team's folders, which follows those",
    "erased_sends": "keyed hashes and times, for an hour",
    "erasures": "keyed hashes",
    "passages": "the same index",
    "retention_clock": "two times",
    "rule_versions": "the admins' rules",
    "seen": "keyed hashes, which keep an erased message from being fetched again",
    "sessions": "the admins' sign-ins, encrypted",
    "tallies": "counts",
    "tool_descriptions": "keyed hashes",
    "unaddressed": "counts",
}
"""Tables that hold nobody's words or id, with what they do hold."""
ANONYMISED = {"accounts": ["channel", "user_id"], "actions": ["user_id"], "spending": ["user_id", "chat_id"]}
"""Tables whose rows stay, with the columns that are emptied."""


@on_both_databases
async def test_every_table_is_erased_anonymised_or_known_to_hold_nothing_personal(world):
    filled(world.data, world.database)
    name = VALUES[str]  # every channel, chat and user has it
    with world.open_store() as store, store.transaction() as tx:
        tx.directory.db.execute(directory.update().values(kind="person"))
        tx.directory.note("chat", name, name, "general")
        erase_chat(tx, name, name)
        erase_user(tx, name, name)

    left = {table: rows for table, rows in contents(world.data, world.database).items() if rows}
    assert left.keys() == NOBODYS.keys() | ANONYMISED.keys()
    assert not any(row[column] for table, columns in ANONYMISED.items() for row in left[table] for column in columns)
