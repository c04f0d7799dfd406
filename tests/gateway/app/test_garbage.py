import subprocess
import sys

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
