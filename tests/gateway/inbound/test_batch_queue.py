"""The queue in which a channel's events wait, and messages that are taken in together."""

import asyncio
import random
from datetime import UTC, datetime

import pytest

from adapters.message import Address, Deletion, Message, Sender
from gateway.inbound import admission
from gateway.inbound.batch_queue import BatchQueue
from gateway.inbound.screener import QUICK_CHARACTERS
from gateway.store.database import StoreError
from tests.gateway.world import on_both_databases

SENT_AT = datetime.now(UTC)


@pytest.mark.parametrize("seed", range(20))
async def test_whoever_is_not_cancelled_is_taken_in_order_by_one_taker_at_a_time(seed):
    chance, taken, busy = random.Random(seed), [], []

    async def take(items):
        assert not busy
        busy.append(1)
        try:
            for _ in range(chance.randrange(3)):
                await asyncio.sleep(0)
            taken.extend(some := items[: chance.randint(1, len(items))])
            return len(some)
        finally:
            busy.clear()

    line, tasks = BatchQueue(take), []
    for number in range(60):
        tasks.append(asyncio.create_task(line.wait(number)))
        if chance.random() < 0.3:
            await asyncio.sleep(0)
        if chance.random() < 0.2:
            chance.choice(tasks[-6:]).cancel()
    await asyncio.wait(tasks, timeout=10)

    assert taken == sorted(set(taken))
    assert all(task.cancelled() or (task.result() is None and number in taken) for number, task in enumerate(tasks))


async def test_nothing_overtakes_what_could_not_be_stored():
    taken, failures = [], [StoreError("The disk is full.")]

    async def take(items):
        if items[0] == 2 and failures:
            raise failures.pop()
        taken.append(items[0])
        return 1

    line = BatchQueue(take)
    results = await asyncio.gather(*map(line.wait, range(150)), return_exceptions=True)
    await line.wait(2)
    assert [type(each) for each in results] == [type(None)] * 2 + [StoreError] * 148
    assert taken == [0, 1, 2]


def said(key, text):
    address = Address(channel="telegram", chat_id="7", direct=True)
    return Message(id=key, key=key, address=address, sender=Sender(id="7"), text=text, sent_at=SENT_AT)


@on_both_databases
async def test_messages_that_come_together_are_judged_as_if_one_by_one(world, telegram, model, monkeypatch):
    monkeypatch.setattr(admission, "BUSY_SECONDS", 60)
    events = [
        said("a", "my password is Xk29!fqz7"),
        said("b", "so Xk29!fqz7 it is"),
        said("b", "a copy"),
        said("c", "long " * QUICK_CHARACTERS + "Xk29!fqz7"),
        said("d", "oops"),
        Deletion(channel="telegram", key="d"),
        said("e", "one too many"),
    ]
    async with world.running("gates.rate.per_minute = 5") as daemon:
        go_on = model.will_stall()
        await daemon.core.intake.accept(said("0", "keeps the worker busy"))
        await model.asked()
        await asyncio.gather(*map(daemon.core.intake.accept, events))
        assert [each.state for each in world.records()[1:]] == ["ready", "ready", "unread", "deleted", "dropped"]
        go_on.set()
        await model.asked("long long")
        records = world.records()[1:]
    assert all("[SECRET_1]" in each.envelope.message.text for each in records[:3])
    assert records[-1].decision.gate == "rate"


async def test_a_burst_shares_commits_and_only_the_message_at_fault_is_skipped(world, telegram, monkeypatch):
    def queue(tx, config, screened, *ids):
        if screened.original.key == "3":
            raise ValueError
        transactions.append(tx)
        return usual(tx, config, screened, *ids)

    usual = admission.queue
    transactions = []
    monkeypatch.setattr(admission, "queue", queue)
    monkeypatch.setattr(admission, "BUSY_SECONDS", 60)
    async with world.running() as daemon:
        await asyncio.gather(*(daemon.core.intake.accept(said(str(each), f"word {each}")) for each in range(20)))
        texts = [each.envelope and each.envelope.message.text for each in world.records()]
    assert texts == [None if each == 3 else f"word {each}" for each in range(20)]
    assert len(set(transactions[-16:])) == 1
