import os
import socket
import sqlite3
import stat
import tracemalloc
from contextlib import closing
from datetime import timedelta

import anyio
import pytest

from adapters.message import Address, Message, Sender
from adapters.threads import in_thread
from gateway.admin import backup, restore_lock
from gateway.admin.actions import cancel_schedule
from gateway.common.clock import now
from gateway.common.errors import ConfigError, GatehouseError
from gateway.config.load import load_config
from gateway.domain.delegation import Delegation
from gateway.domain.notices.admin import LOST_REQUEST
from gateway.domain.outbound import ModelText, OutboundMessage
from gateway.inbound import own_data, sign_ins
from gateway.runtime.daemon_lock import only_daemon
from gateway.runtime.erasure import erase_message
from gateway.store import backups
from gateway.store.actions import Admin
from gateway.store.database import Store, StoreError
from gateway.store.schedules import When
from gateway.store.schema import metadata
from gateway.store.schema.messages import conversations, verdicts
from gateway.store.schema.turns import history
from tests.gateway.store.rows import VALUES, contents, filled
from tests.gateway.world import World, on_both_databases
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Person

CY = Person(4, "Cy")


def new_conversation(world, chat_id):
    with world.open_store() as store, store.transaction() as tx:
        return tx.conversations.open(Address(channel="slack", chat_id=chat_id))


def chats(world):
    return sorted(row["chat_id"] for row in contents(world.data, world.database)["conversations"])


async def test_a_daemon_under_systemd_steps_aside_for_a_restore_and_carries_on(world, slack, model):
    name = f"gatehouse-test-{os.getpid()}"
    file = world.folder / "backup.db"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{name}")

        async def notified(line):
            with anyio.fail_after(300):
                while True:
                    await anyio.wait_readable(systemd)
                    if line in systemd.recv(999).decode().split("\n"):
                        return

        environment = {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "60000000"}
        async with world.process(environment=environment, wait=False) as process:
            await notified("READY=1")
            said = await slack.say(AMY, "before: jo@example.com")
            await slack.reply(said, "before")
            await world.command("backup", file)
            await slack.reply(await slack.say(AMY, "between: al@example.com"), "between")

            await world.command("restore", file)
            for line in ("WATCHDOG_USEC=3600000000", "WATCHDOG_USEC=60000000", "READY=1"):
                await notified(line)
            await slack.reply(await slack.say(AMY, "after: jo@example.com"), "after: jo@example.com")
            process.terminate()
            assert await process.wait() == 0

    asked = str(model.requests[-1].messages)
    assert ("before: [EMAIL_ADDRESS_1]" in asked, "between" in asked) == (True, False)
    assert "after: [EMAIL_ADDRESS_1]" in asked


@on_both_databases
async def test_a_restore_repeats_nothing_that_was_answered_and_owns_up_to_what_it_loses(world, telegram, model):
    async with world.running():
        answer = model.will_stall("The only answer.")
        open_then = await telegram.say(AMY, "open at the backup")
        await model.asked("open at the backup")
        printed = await world.command("backup")
        answer.set()
        await telegram.reply(open_then)
        await telegram.reply(later := await telegram.say(AMY, "later"), "later")
        await world.settled()
        model.will_stall()
        open_now = await telegram.say(BEN, "open at the restore")
        await model.asked("open at the restore")
    [file] = (world.data / "backups").iterdir()
    assert "The key is not in it" in printed
    assert (world.data / "key").read_bytes().strip() not in file.read_bytes()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    assert "again: 1." in await world.command("restore", file)
    await telegram.redeliver(later)
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "last"), "last")
        await world.settled()
        assert sorted(each.id for each in world.records()) == [1, 4]

    assert telegram.texts(open_then) == ["The only answer.", "Heard: later", "Heard: last"]
    assert telegram.texts(open_now) == [LOST_REQUEST().text]
    assert "Backups are not changed" in await world.command("forget", "--user", f"telegram:{telegram.user_id(BEN)}")


@on_both_databases
async def test_a_restore_repeats_revocations_and_erasures_and_tells_the_owners_of_lost_schedules(world, model):
    slack = await world.add("slack")
    world.channels["slack"]["allow"] = [slack.user_id(each) for each in (AMY, CY)]
    amy, ben = (f"slack:{slack.user_id(each)}" for each in (AMY, BEN))
    file = world.folder / "backup.db"
    async with world.running():
        await slack.reply(await slack.say(BEN, "let me in"))
        await world.command("pair", "approve", (await world.command("pair")).splitlines()[1].split()[2])
        await slack.reply(await slack.say(AMY, "gone: her words", room=0, mention=True))
        await slack.reply(other_room := await slack.say(CY, "gone: a whole chat", room=1, mention=True))
        model.will_answer([Call("remember", text="a fact to drop")], "Kept.")
        await slack.reply(cys := await slack.say(CY, "stays"), "Kept.")
        await slack.reply(deleted := await slack.say(CY, "gone: one message"), "one message")
        await world.settled()
        await world.command("backup", file)

        await world.command("pair", "revoke", ben)
        await world.command("forget", "--user", amy)
        await world.command("forget", "--chat", f"slack:{other_room.chat}")
        assert await world.store.run(lambda tx: erase_message(tx, "slack", f"{deleted.chat}:{deleted.id}"))
        model.will_answer([Call("forget", id=1), Call("schedule", cron="0 9 * * 1", prompt="Weekly")], "Scheduled.")
        await slack.reply(await slack.say(CY, "every Monday"), "Scheduled.")
        await slack.reply(await slack.say(AMY, "stays: she came back"), "came back")
        await world.settled()
        await world.command("backup", later := world.folder / "later.db")

    await world.command("restore", file)
    rows = contents(world.data, world.database)
    assert ("gone: " in str(rows), "stays" in str(rows["history"])) == (False, True)
    assert rows["pairings"] == rows["memories"] == []
    async with world.running():
        await slack.reply(cys, "lost a schedule that was made here (0 9 * * 1")

    await world.command("restore", later)
    assert "she came back" in str(contents(world.data, world.database)["history"])


@on_both_databases
async def test_a_restore_brings_back_nothing_that_a_person_deleted_with_a_command(world):
    file = world.configure().with_name("backup.db")
    chat = Address(channel="slack", chat_id="D1")
    amy = Message(key="", id="", address=chat, sender=Sender(id="U1"), text="", sent_at=now())
    with world.open_store() as store, store.transaction() as tx:
        for kind, value in (("language", "de"), ("note", "drop"), ("note", "keep")):
            tx.preferences.keep("slack", "U1", kind, value, 1)
        for text in ("drop", "keep"):
            tx.memories.add(amy.address, text, [text], ["U1"])
            tx.accounts.invite("slack", "U1", text, None, text, timedelta(hours=1))
            tx.accounts.connect(tx.accounts.with_secret("invited", text))
            work = Delegation(origin="schedule", to="", senders=(amy,))
            tx.schedules.add_owned(
                tx.conversations.open(amy.address), text, work, When("0 9 * * 1", None, "UTC"), now()
            )
    await world.command("backup", file)
    with world.open_store() as store, store.transaction() as tx:
        tx.preferences.keep("slack", "U1", "language", "zh-Hant", 2)
        assert own_data.memory(tx, amy, "delete p2 p4 1").text.endswith("p2, p4, 1.")
        sign_ins.disconnect(tx, amy, "drop")
        cancel_schedule(tx, Admin("root", "cli"), 1)

    await world.command("restore", file)
    with world.open_store() as store, store.transaction() as tx:
        assert [each.value for each in tx.preferences.of("slack", "U1").preferences] == ["keep"]
        assert [each.text for each in tx.memories.of_chat(amy.address)] == ["keep"]
        assert list(tx.accounts.connected("slack", "U1")) == ["keep"]
        assert [each.prompt for each in tx.schedules.all()] == ["keep"]


async def test_a_reply_that_was_sent_after_the_backup_keeps_the_record_of_its_sending(world):
    world.configure()
    address = Address(channel="slack", chat_id="C1")
    with world.open_store() as store, store.transaction() as tx:
        reply_id = tx.outbox.enqueue(OutboundMessage(tx.conversations.open(address), address, ModelText("Hi"), about=1))
    await world.command("backup")
    with world.open_store() as store, store.transaction() as tx:
        tx.outbox.mark_sent(tx.outbox.begin_attempt(tx.outbox.begin_attempt(tx.outbox.get(reply_id))), "17.5")

    await world.command("restore", *(world.data / "backups").iterdir())
    with world.open_store() as store, store.transaction() as tx:
        [reply] = tx.outbox.replies_to(1, None)
    assert (reply.state, reply.posted_ids, reply.repeats) == ("sent", "<17.5>", 1)


@on_both_databases
async def test_every_table_comes_back_even_after_the_key_was_rotated_and_a_restore_can_be_undone(world):
    keys = filled(world.data, world.database)
    before = contents(world.data, world.database)
    file = world.configure().with_name("backup.db")
    await world.command("backup", file)
    await world.command("key", "rotate")
    with world.open_store() as store, store.backend.begin() as db:
        db.execute(verdicts.delete())
        db.execute(conversations.delete())
    given_out = new_conversation(world, "since")

    await world.command("restore", file)
    after = contents(world.data, world.database)
    assert {row["what"].split()[0] for row in after.pop("actions")} > {"Made", "Rotated", "Restored"}
    assert after == {name: rows for name, rows in before.items() if name != "actions"}
    assert new_conversation(world, "next") > given_out
    with world.open_store() as store:
        assert store.keys == keys

    [kept] = (world.data / "backups").iterdir()
    with world.open_store() as store, store.transaction() as tx:
        tx.schedules.remove(VALUES[int])  # its owner would be told of its loss, at an address that is only filler
    await world.command("restore", kept)
    assert chats(world) == ["since"]

    with world.open_store() as store, store.transaction() as tx:
        tx.rule_versions.add("# stricter", "admin", "", undo_to=None)
    await world.command("restore", file)
    with world.open_store() as store, store.transaction() as tx:
        assert tx.rule_versions.current().text == "# stricter"


@on_both_databases
async def test_another_machine_needs_the_backups_key_once(world, tmp_path):
    (old := World(tmp_path / "old")).folder.mkdir()
    old.model_keys = world.model_keys
    keys = filled(old.data)
    file = backup.back_up(load_config(old.configure()), tmp_path)
    world.configure()
    (key_file := tmp_path / "key.txt").write_text((old.data / "key").read_text(), "utf-8-sig", newline="\r\n")

    with pytest.raises(ConfigError, match="made under another key"):
        await world.command("restore", file)
    assert not (world.data / "key").exists()
    assert "a second time" in await world.command("restore", file, "--key-file", key_file)

    with world.open_store() as store:
        assert store.keys == keys
    restored = contents(world.data, world.database)
    assert restored["actions"].pop()["what"].startswith("Restored the backup")
    assert restored == contents(old.data)


async def test_a_bad_backup_is_refused_before_anything_is_disturbed(world, monkeypatch):
    new_conversation(world, "a findable chat")
    config = load_config(world.configure())
    file = world.folder / "backup.db"
    good = backup.back_up(config, file).read_bytes()
    with pytest.raises(ConfigError, match="there already"):
        backup.back_up(config, file)
    with pytest.raises(ConfigError, match="no folder"):
        await world.command("backup", f"{world.folder}/absent/")
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    newer = file.read_bytes()
    bad = [
        (newer[:60] + backups._checksum(file) + newer[64:], "from a newer Gatehouse"),
        (good.replace(b"a findable chat", b"a findable chap"), "damaged"),
        (good[:-4096], "damaged"),
        (b"\0" * 16 + good[16:], "damaged"),
        ((world.data / "gatehouse.db").read_bytes(), "not a file that `gatehouse backup` made"),
        (b"", "not a file that"),
    ]
    before = (world.data / "gatehouse.db").read_bytes()

    for content, why in bad:
        file.write_bytes(content)
        with pytest.raises(GatehouseError, match=why):
            backup.restore(config, file, None)
    file.write_bytes(good)
    monkeypatch.setattr(backup, "STEP_ASIDE_SECONDS", 0.1)
    with only_daemon(world.data), pytest.raises(GatehouseError, match="did not step aside"):
        backup.restore(config, file, None)
    monkeypatch.setattr(os, "geteuid", lambda: world.data.stat().st_uid + 1)
    with pytest.raises(ConfigError, match="another user's"):
        backup.restore(config, file, None)
    assert (world.data / "gatehouse.db").read_bytes() == before
    assert list((world.data / "backups").iterdir()) == []


@pytest.mark.parametrize("state", ["damaged", "newer"])
async def test_a_database_that_cannot_be_read_is_moved_aside_as_it_is(world, state):
    new_conversation(world, "safe")
    file = backup.back_up(load_config(world.configure()), None)
    database = world.data / "gatehouse.db"
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    if state == "damaged":
        database.write_bytes(database.read_bytes()[:10_000])
    unreadable = database.read_bytes()

    await world.command("restore", file)

    assert (chats(world), stat.S_IMODE(database.stat().st_mode)) == (["safe"], 0o600)
    assert [each.read_bytes() for each in world.data.glob("backups/unreadable-*/gatehouse.db")] == [unreadable]


async def test_every_daemon_on_postgresql_is_waited_for_and_one_that_missed_it_starts_again(world, postgres):
    world.database = postgres
    new_conversation(world, "kept")
    config = load_config(world.configure())
    file = backup.back_up(config, None)
    new_conversation(world, "since")
    locks = [restore_lock.locks_of(config) for _ in range(3)]
    first, second, cut_off = (each.occupy() for each in locks)
    assert [next(each) for each in (first, second, cut_off)] == [False] * 3
    cut_off.close()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(in_thread, backup.restore, config, file, None)
        for daemon in (first, second):
            await world.poll(daemon.__next__)
            assert chats(world) == ["kept", "since"]
            daemon.close()
        assert await in_thread(next, restore_lock.locks_of(config).occupy()) is False
        assert chats(world) == ["kept"]
    assert next(locks[2].occupy()) is True


async def test_db_copy_moves_every_table_whole_or_not_at_all(world, postgres):
    keys = filled(world.data)
    with Store(world.data) as store, store.backend.begin() as db:
        db.execute(conversations.insert(), {"id": 500, "direct": False})
        db.execute(conversations.delete().where(conversations.c.id == 500))
        db.execute(verdicts.update().values(steps=["a\0b"], reason="a\0b"))
        db.execute(history.update().values(size=2**40))
    world.database = postgres
    config = load_config(world.configure())

    with pytest.raises(StoreError, match=r"table history was not copied \(NumericValueOutOfRange"):
        await world.command("db", "copy")
    assert not any(contents(world.data, postgres).values())
    with Store(world.data) as store, store.backend.begin() as db:
        db.execute(history.update().values(size=7))
    for running in (only_daemon(world.data), closing(daemon := restore_lock.locks_of(config).occupy())):
        with running, pytest.raises(GatehouseError, match="A Gatehouse is running"):  # noqa: PT012
            next(daemon)
            await world.command("db", "copy")
    assert f"Copied {len(metadata.tables)} rows" in await world.command("db", "copy")

    expected = contents(world.data)
    expected["verdicts"][0]["reason"] = "a\ufffdb"
    copied = contents(world.data, postgres)
    assert (copied["actions"].pop()["id"], copied["rule_versions"].pop()["number"]) == (8, 1)  # the command's own
    assert copied == expected
    assert new_conversation(world, "new") == 501
    with world.open_store() as store:
        assert store.keys == keys
    with pytest.raises(GatehouseError, match="not empty"):
        await world.command("db", "copy")


async def test_after_db_copy_what_was_waiting_is_answered_with_its_values(world, postgres, telegram, model):
    world.database = None
    model.will_stall()
    async with world.running():
        said = await telegram.say(AMY, "mail jo@example.com")
        await model.asked("mail")
        with world.store.backend.begin() as db:
            chat = db.scalar(conversations.insert().returning(conversations.c.id), {"direct": False})
            db.execute(history.insert(), [{"conversation_id": chat, "messages": "x" * 200_000}] * 200)
    world.database = postgres
    config = load_config(world.configure())
    with Store(world.folder / "opened once", config.database):  # it makes other keys
        pass

    tracemalloc.start()
    backup.move_to_postgres(config)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 30_000_000  # the rows are 40 MB
    async with world.running():
        await telegram.reply(said, "Heard: mail jo@example.com")
