"""The lock that allows one daemon per data folder, and the file in which commands find that daemon's address."""

from contextlib import AbstractContextManager
from pathlib import Path

import filelock

from gateway.common.errors import GatehouseError


class AlreadyRunningError(GatehouseError):
    pass


def address_file(data_folder: Path) -> Path:
    """Holds the daemon's URL. Believe it only while the lock is taken: another program may have the port by now."""
    return data_folder / "address"


def only_daemon(data_folder: Path) -> AbstractContextManager[object]:
    data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(data_folder / "daemon.lock", mode=0o600).acquire(blocking=False)
    except filelock.Timeout:
        raise AlreadyRunningError(
            f"Another Gatehouse is running on {data_folder}. Stop it, or give this one a data_dir of its own."
        ) from None
    address_file(data_folder).unlink(missing_ok=True)
    return held
