"""A wall clock of its own for each daemon and for PostgreSQL. The machine's clock is never set."""

import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

SOURCE = Path(__file__).with_name("clock_shift.c")


class Clocks:
    def __init__(self, folder):
        """It needs a C compiler."""
        self._folder = folder
        self._library = folder / "clock_shift.so"
        folder.mkdir()
        subprocess.run(["cc", "-shared", "-fPIC", "-O2", "-o", self._library, SOURCE], check=True)

    def environment(self, name):
        """The variables that give a process the clock of this name."""
        (self._folder / name).write_bytes(struct.pack("q", 0))
        return {"LD_PRELOAD": str(self._library), "CLOCK_SHIFT_FILE": str(self._folder / name)}

    @contextmanager
    def shifted(self, name, seconds):
        with (self._folder / name).open("r+b", buffering=0) as file:
            file.write(struct.pack("q", seconds))
            try:
                yield
            finally:
                file.seek(0)
                file.write(struct.pack("q", 0))
