import anyio
import pytest

from adapters.feed import Feed, Step


class Store:
    """Records events, and fails for those in `failing`."""

    def __init__(self):
        self.events = []
        self.failing = set()

    def step(self, chat, event, wait=None):
        async def run():
            if wait:
                await wait.wait()
            if event in self.failing:
                raise OSError("no space left on device")
            self.events.append(event)

        return Step(chat, run)


async def test_a_chat_keeps_its_order_and_holds_up_no_other():
    feed = Feed()
    store = Store()
    slow = anyio.Event()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(feed.backfill, [store.step("a", "missed", slow)])
        await anyio.wait_all_tasks_blocked()
        tasks.start_soon(feed.offer, store.step("a", "live"))
        await feed.offer(store.step("b", "elsewhere"))
        slow.set()

    assert store.events == ["elsewhere", "missed", "live"]


async def test_a_failed_step_ends_the_run_and_is_not_overtaken_in_the_next():
    feed = Feed()
    store = Store()
    store.failing.add("first")
    for event in ("first", "second"):
        with pytest.raises(OSError, match="no space"):
            await feed.offer(store.step("a", event))
    with pytest.raises(OSError, match="no space"):
        await feed.watch()
    assert store.events == []

    store.failing.clear()
    await feed.resume()
    feed.raise_failure()
    assert store.events == ["first", "second"]


async def test_a_step_whose_caller_was_cancelled_is_run_by_the_next_caller():
    feed = Feed()
    store = Store()
    slow = anyio.Event()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(feed.offer, store.step("a", "first", slow))
        await anyio.wait_all_tasks_blocked()
        tasks.cancel_scope.cancel()
    slow.set()
    await feed.offer(store.step("a", "second"))

    assert store.events == ["first", "second"]
