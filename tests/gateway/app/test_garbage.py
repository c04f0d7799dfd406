import subprocess
import sys
import threading
import weakref

import anyio

from adapters import on_demand

# In a process of its own, since freezing cannot be limited to one test's objects.
PROGRAM = """
import gc, types, weakref
import anyio
from gateway.app.daemon import _freeze_once_loaded

class Cycle:
    def __init__(self):
        self.itself = self

async def load():
    (loaded := anyio.Event()).set()
    await _freeze_once_loaded(types.SimpleNamespace(loaded=loaded))

libraries = [[] for _ in range(2_000_000)]
gc.collect()
anyio.run(load)

cycle = Cycle()
watched = weakref.ref(cycle)
gc.collect(1)
del cycle
work = [[] for _ in range(300_000)]
print("kept" if watched() else "freed")
"""


def test_a_cycle_that_grew_old_is_freed_however_much_was_loaded_at_the_start():
    assert subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, check=True).stdout == b"freed\n"


async def test_the_daemon_frees_a_model_that_is_idle(world, monkeypatch):
    monkeypatch.setattr(on_demand, "_loaded", weakref.WeakSet())  # other tests' models stay
    monkeypatch.setattr(on_demand, "IDLE_SECONDS", 0)
    model = on_demand.OnDemand(set)
    freed = threading.Event()
    weakref.finalize(model.get(), freed.set)

    async with world.running():
        assert await anyio.to_thread.run_sync(freed.wait, 30)
