import threading

import anyio
from sqlalchemy import event

from adapters.message import Address


async def test_transactions_that_queue_up_share_a_commit_and_one_that_fails_takes_no_other_along(store):
    async def open_chat(name):
        def work(tx):
            tx.conversations.open(Address(channel="slack", chat_id=name))
            tx.on_commit(lambda: effects.append(name))
            if name == "bad":
                raise KeyError

        try:
            await store.run(work)
        except KeyError:
            failed.append(name)

    async def behind_a_slow_one(*names):
        busy = threading.Event()
        go_on = threading.Event()
        commits.clear()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(store.run, lambda _: busy.set() or go_on.wait(30))
            await anyio.to_thread.run_sync(busy.wait)
            for name in names:
                tasks.start_soon(open_chat, name)
            await anyio.wait_all_tasks_blocked()
            go_on.set()

    effects = []
    failed = []
    commits = []
    event.listen(store.backend.engine, "commit", commits.append)
    await behind_a_slow_one("a", "b", "c")
    assert len(commits) == (4 if store.shared else 2)
    await behind_a_slow_one("d", "bad", "e")

    kept = await store.run(lambda tx: tx.conversations.recent("slack"))
    assert sorted(each.chat_id for each in kept) == effects == ["a", "b", "c", "d", "e"]
    assert failed == ["bad"]
