"""Two daemons' stores on one database."""

import threading
from datetime import UTC, datetime

import anyio
import psycopg
import pytest
from procrastinate.schema import SchemaManager
from pydantic import SecretStr
from sqlalchemy import text

from adapters.message import Address, Message, Sender
from gates.decision import Decision
from gates.redaction.finding import Finding
from gateway.common.errors import ConfigError, GatehouseError
from gateway.store.database import Store, StoreError
from gateway.store.jobs import claim
from tests.platforms.loopback import spare_port

CHAT = Address(channel="slack", chat_id="C1")
JOBS = text("SELECT id, lock FROM procrastinate_jobs")


@pytest.fixture
def stores(tmp_path, postgres):
    with Store(tmp_path, SecretStr(postgres)) as one, Store(tmp_path, SecretStr(postgres)) as two:
        yield one, two


def enqueue(tx):
    message = Message(key="k", id="1", address=CHAT, sender=Sender(id="U1"), text="", sent_at=datetime.now(UTC))
    tx.inbox.add(tx.verdicts.add(message, Decision(action="pass"), None), tx.conversations.open(CHAT), "ready", message)


async def test_two_values_hidden_at_the_same_moment_get_two_numbers(stores):
    both_have_read = threading.Barrier(2)
    numbers = {}
    runs = []

    async def hide(store, value):
        def work(tx):
            runs.append(value)
            tx.vault.known(CHAT)
            if runs.count(value) == 1:
                both_have_read.wait(30)
            finding = Finding(type="EMAIL_ADDRESS", start=0, end=1, value=value, treatment="placeholder")
            return tx.vault.numbered(CHAT, lambda numbering: numbering("U1")(finding, value))

        numbers[value] = await store.run(work)

    async with anyio.create_task_group() as tasks:
        for store, value in zip(stores, "ab", strict=True):
            tasks.start_soon(hide, store, value)

    assert sorted(numbers.values()) == [1, 2]
    assert len(runs) > 2


async def test_a_job_commits_with_its_row_or_not_at_all(stores):
    def fail(tx):
        enqueue(tx)
        raise KeyError

    with pytest.raises(KeyError):
        await stores[0].run(fail)
    assert await stores[1].run(lambda tx: tx.inbox.db.execute(JOBS).all()) == []
    await stores[0].run(enqueue)
    [(_, lock)] = await stores[1].run(lambda tx: tx.inbox.db.execute(JOBS).all())
    assert lock == f"turns:{await stores[1].run(lambda tx: tx.conversations.open(CHAT))}"


def test_nothing_commits_for_a_job_that_has_been_taken_away(stores):
    with stores[0].transaction() as tx:
        enqueue(tx)
        job_id = tx.inbox.db.scalar(JOBS)
    held = claim.set(job_id)
    try:
        with stores[0].transaction() as tx:
            tx.inbox.db.execute(text("DELETE FROM procrastinate_jobs"))
        with pytest.raises(StoreError, match="taken over"), stores[0].transaction():
            pass
    finally:
        claim.reset(held)


def test_the_triggers_are_made_where_another_application_has_made_the_job_queue(tmp_path, postgres):
    with psycopg.connect(postgres) as db:
        db.execute(SchemaManager.get_schema())
    with Store(tmp_path, SecretStr(postgres)) as store, store.transaction() as tx:
        enqueue(tx)
        assert len(tx.inbox.db.execute(JOBS).all()) == 1


def test_a_job_queue_that_is_too_old_is_a_clear_error(tmp_path, postgres):
    with psycopg.connect(postgres) as db:
        db.execute("CREATE TABLE procrastinate_jobs (id bigint)")
    with pytest.raises(GatehouseError, match="older Procrastinate"):
        Store(tmp_path, SecretStr(postgres))


def test_a_second_machine_needs_the_key(stores, tmp_path, postgres):
    with pytest.raises(ConfigError, match="GATEHOUSE_KEY"):
        Store(tmp_path / "elsewhere", SecretStr(postgres))


@pytest.mark.parametrize(
    ("url", "error", "words"),
    [
        ("postgresql://me:hunter%zz@127.0.0.1:{port}/x", ConfigError, "percent-encoded"),
        ("postgresql://me:hunter2@127.0.0.1:{port}/x", StoreError, "Connection refused"),
    ],
)
def test_a_database_that_cannot_be_reached_is_named_without_its_password(tmp_path, url, error, words):
    with pytest.raises(error, match=words) as raised:
        Store(tmp_path, SecretStr(url.format(port=spare_port())))
    assert "hunter" not in str(raised.value)
