"""Two ways to run out of space."""

import errno
import resource
import subprocess
from contextlib import contextmanager, suppress


class Tmpfs:
    """A file system of its own, which a file fills to the last block. Mounting it takes root."""

    def __init__(self, folder):
        self.folder = folder

    def __enter__(self):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=768m,mode=755", "tmpfs", self.folder], check=True)
        return self

    def __exit__(self, *_):
        subprocess.run(["umount", "--lazy", self.folder], check=True)

    @contextmanager
    def full(self, daemons):
        ballast = self.folder / "ballast"
        try:
            with ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        try:
            yield
        finally:
            ballast.unlink()


class SizeLimit:
    """An ordinary folder. While it is full the daemons may not write a byte to any file, but PostgreSQL may."""

    def __init__(self, folder):
        self.folder = folder

    def __enter__(self):
        return self

    def __exit__(self, *_):
        return

    @contextmanager
    def full(self, daemons):
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        for daemon in daemons:
            resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
        try:
            yield
        finally:
            for daemon in daemons:
                with suppress(ProcessLookupError):
                    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, usual)


DISKS = {"tmpfs": Tmpfs, "limit": SizeLimit}
