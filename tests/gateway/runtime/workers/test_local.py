import anyio

from gateway.runtime.workers.local import Workers


async def test_workers_past_the_limit_wait_and_a_busy_one_gives_way_to_them():
    left = {"loud": 5, "a": 1, "b": 1}
    order = []
    busy = set()
    done = anyio.Event()

    async def waiting():
        return left

    async def step(key):
        busy.add(key)
        await anyio.lowlevel.checkpoint()
        order.append(set(busy))
        busy.remove(key)
        left[key] -= 1
        if not any(left.values()):
            done.set()
        return left[key] > 0

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(Workers(step, waiting, at_once=1).run)
        with anyio.fail_after(30):
            await done.wait()
        tasks.cancel_scope.cancel()

    assert order == [{"loud"}, {"a"}, {"b"}, *[{"loud"}] * 4]
