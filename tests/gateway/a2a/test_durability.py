import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from gateway.store.a2a_tasks import A2ATasks
from gateway.store.database import StoreError
from gateway.web.adapter import ListenerAdapter
from tests.gateway.a2a.calling import A2A, Caller, message, state, work
from tests.gateway.a2a.test_push import Webhook


async def test_a_repeated_message_id_runs_once(world, model):
    caller = Caller(world)
    async with world.running(A2A):
        tasks = await asyncio.gather(*(caller.send("hello", messageId="once") for _ in range(4)))
    async with world.running(A2A):
        tasks.append(await caller.send("hello", messageId="once"))
    assert tasks == [tasks[0]] * 5
    assert (state(tasks[0]), len(model.requests)) == ("completed", 1)


async def test_a_message_that_was_taken_but_not_acknowledged_is_found_by_the_next_try(world, model, monkeypatch):
    def full(*_):
        raise StoreError("/private/path: the disk is full")

    async with world.running(A2A):
        with monkeypatch.context() as patch:
            patch.setattr(A2ATasks, "add", full)
            refused = await (await Caller(world).post("SendMessage", message=message("hi", messageId="m"))).text()
        assert work(await Caller(world).send("hi", messageId="m")) == ["Heard: hi"]
    assert "Try again later" in refused
    assert "private" not in refused
    assert len(model.requests) == 1


async def test_a_message_that_crosses_a_cancellation_is_stopped(world, model, monkeypatch):
    caller = Caller(world)
    offer = ListenerAdapter.offer

    async def overtaken(*arguments):
        await caller.call("CancelTask", id=task["id"])
        await offer(*arguments)

    model.will_answer("Which day?")
    stalled = model.will_stall()
    async with world.running(A2A):
        task = await caller.send("book")
        monkeypatch.setattr(ListenerAdapter, "offer", overtaken)
        assert state(await caller.send("Friday", taskId=task["id"])) == "canceled"
        assert [each.state for each in world.records()] == ["answered", "stopped"]
        stalled.set()


async def test_a_task_survives_kill_9(world, model):
    caller = Caller(world)
    model.will_stall()
    async with world.process(A2A):
        task = await caller.begin("slow")
        await model.asked("slow")
    async with world.running(A2A):
        assert work(await caller.until(task, "completed")) == ["Heard: slow"]


@pytest.mark.parametrize("how", ["forget", "retention"])
async def test_erasing_covers_tasks_and_push_targets(world, how):
    def rows():
        with world.store.backend.begin() as db:
            return [db.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar() for table in ("hires", "pushes")]

    caller = Caller(world)
    async with Webhook() as hook, world.running(hook.config):
        task = await caller.send("hello", {"taskPushNotificationConfig": {"url": f"{hook.url}/hook"}}, messageId="m")
        await world.settled()
        assert rows() == [1, 1]
        if how == "forget":
            await world.command("forget", "--user", "a2a:partner")
        else:
            with world.store.transaction() as tx:
                tx.retention.delete_messages(datetime.now(UTC) + timedelta(days=1), 100)
        assert rows() == [0, 0]
        assert await caller.error("GetTask", id=task["id"]) == -32001
        assert await caller.error("SendMessage", message=message("hello", messageId="m")) == -32602
