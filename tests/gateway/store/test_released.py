"""A data folder and a configuration that the last release made work unchanged, on both databases."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import select

from gateway.store.copying import advance_ids, copy_rows, snapshot, tables_of
from gateway.store.migrations import migrate
from gateway.store.postgres import Postgres
from gateway.store.schema.outbox import outbox
from gateway.store.schema.turns import memories
from gateway.store.sqlite import Sqlite
from tests.gateway.world import on_both_databases
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import Person

RELEASED = Path(__file__).with_name("released")
KEY = "the key of a data folder for tests"
STOPPED_FOR = timedelta(minutes=20)  # long enough for the schedule to be due, but not for the approval to expire
AMY, BEN, CY, DEE, ELI, FLO, GUS, HAL = (
    Person(number, name) for number, name in enumerate(["Amy", "Ben", "Cy", "Dee", "Eli", "Flo", "Gus", "Hal"], 1)
)


def load_dump(file):
    """With every stored time moved forward alike, as if the release had been stopped a short while ago."""
    with closing(sqlite3.connect(file)) as db, db:
        db.executescript((RELEASED / "gatehouse.sql").read_text())
        [stopped_at] = db.execute("SELECT max(received_at) FROM verdicts").fetchone()
        shift = datetime.now(UTC).replace(tzinfo=None) - STOPPED_FOR - datetime.fromisoformat(stopped_at)
        db.create_function("moved", 1, lambda stored: stored and str(datetime.fromisoformat(stored) + shift))
        times = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE c.type = 'DATETIME'"
        for table, column in db.execute(times).fetchall():
            db.execute(f'UPDATE "{table}" SET "{column}" = moved("{column}")')


def move_to_postgres(file, url):
    """At the released revision, so that the migrations run there."""
    with (
        closing(Sqlite(file)) as source,
        snapshot(source) as rows,
        closing(Postgres(url)) as target,
        target.connect() as db,
        db.begin(),
    ):
        migrate(db, "0008")
        copy_rows(rows, db, tables := tables_of(db))
        advance_ids(rows, db, tables)
    file.unlink()


@pytest.fixture
def released(world, telegram, monkeypatch):
    world.data.mkdir(mode=0o700)
    (world.data / "key").write_text(f"{KEY}\n")
    load_dump(world.data / "gatehouse.db")
    shutil.copy(RELEASED / "gatehouse.toml", world.config_file)
    if world.database:
        move_to_postgres(world.data / "gatehouse.db", world.database)
        world.config_file.write_text(f'database = "{world.database}"\n{world.config_file.read_text()}')
    monkeypatch.setattr(world, "configure", lambda _: world.config_file)
    monkeypatch.setenv("TEST_LISTEN", world.listen)
    monkeypatch.setenv("TEST_MODEL_URL", world.model.url)
    monkeypatch.setenv("TEST_TELEGRAM_URL", telegram.url)
    # The fake would otherwise number its messages from 1 again, and they would be taken for duplicates.
    monkeypatch.setattr(telegram, "_message_ids", iter(range(1000, 2000)))


@on_both_databases
async def test_all_that_the_release_stored_carries_on(released, world, telegram, model):
    async def hears(person, words):
        chat = telegram.user_id(person)
        await until(lambda: any(post.chat == chat and words in post.text for post in telegram.posts))

    async with world.running():
        await hears(ELI, "Heard: unsent for eli@example.com")
        await hears(FLO, "Heard: waiting for flo@example.com")
        await hears(DEE, "Remind Dee of dee@example.com")
        await hears(HAL, "Summary: Draft the note")

        await world.command("held", "release", 3)
        await hears(BEN, "Heard: a refund for ben@example.com")
        await telegram.say(CY, "!approve vtwkc")
        await hears(CY, "Result: Forgotten.")
        await telegram.say(GUS, "am I still paired?")
        await hears(GUS, "Heard: am I still paired?")

        await telegram.say(HAL, "when is it?")
        assert "The launch is in May." in (await model.asked("when is it?")).everything
        await world.settled()

        model.will_answer([Call("recall")])
        await telegram.say(AMY, "again jo@example.com, new@example.com and Zx9!kqPw28")
        await hears(AMY, "The office is at jo@example.com")
        asked = await model.asked("again")
        assert "again [EMAIL_ADDRESS_1], [EMAIL_ADDRESS_2] and " in asked.prompt
        assert "mail [EMAIL_ADDRESS_1], and my password is [SECRET_1]" in asked.everything
        assert not any(map(model.saw, ("Zx9!kqPw28", "@example.com")))

        await world.settled()
        assert "EMAIL_ADDRESS" in await world.command("explain", 1)
        assert "remember" in await world.command("trace", 2)
        await world.command("forget", "--user", f"telegram:{telegram.user_id(GUS)}")
        with world.store.backend.connect() as db:
            assert not any(telegram.user_id(GUS) in text for text in db.scalars(select(outbox.c.text)))
            assert db.scalars(select(memories.c.message_id)).all() == [2]
