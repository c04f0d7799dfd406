"""Tells systemd that the daemon is up and that its event loop still runs. Elsewhere it does nothing."""

import logging
import os
import socket
from collections.abc import Callable

import anyio

MAX_HEARTBEAT_SECONDS = 5.0
# How much more time systemd is asked for: at each heartbeat of a start, and once for a restore.
START_TIMEOUT_SECONDS = 120
RESTORE_TIMEOUT_SECONDS = 3600
log = logging.getLogger(__name__)


async def report(loaded: anyio.Event, connected: Callable[[], bool]) -> None:
    """A channel that is down only changes the status line, since a restart would not bring it back.

    It must run on the event loop and nowhere else: its silence is how systemd learns that the loop is stuck.
    """
    if not os.environ.get("NOTIFY_SOCKET"):
        return
    watchdog = _watchdog_microseconds()
    heartbeat = min(watchdog / 4e6 or MAX_HEARTBEAT_SECONDS, MAX_HEARTBEAT_SECONDS)
    if watchdog:
        _notify(f"WATCHDOG_USEC={watchdog}")  # undoes `expect_restart`
    while not loaded.is_set():
        _notify(
            "WATCHDOG=1", f"EXTEND_TIMEOUT_USEC={START_TIMEOUT_SECONDS * 10**6}", "STATUS=Loading the gates and models"
        )
        with anyio.move_on_after(heartbeat):
            await loaded.wait()
    while True:
        status = "Running" if connected() else "Running; a channel is not connected"
        _notify("READY=1", "WATCHDOG=1", f"STATUS={status}")  # READY each time, since a datagram can be dropped
        await anyio.sleep(heartbeat)


def expect_restart() -> None:
    """Asks for time, since no heartbeat is sent while the daemon waits for a restore."""
    watchdog = [f"WATCHDOG_USEC={RESTORE_TIMEOUT_SECONDS * 10**6}"] if _watchdog_microseconds() else []
    _notify(*watchdog, f"EXTEND_TIMEOUT_USEC={RESTORE_TIMEOUT_SECONDS * 10**6}", "STATUS=Waiting for a restore")


def _watchdog_microseconds() -> int:
    ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
    return int(given) if ours and (given := os.environ.get("WATCHDOG_USEC", "")).isdecimal() else 0


def _notify(*lines: str) -> None:
    """The protocol of sd_notify(3): one datagram. An address that begins with @ is in the abstract namespace."""
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.setblocking(False)
            sender.sendto("\n".join(lines).encode(), "\0" + address[1:] if address[0] == "@" else address)
    except OSError as error:
        log.debug("systemd was not reached at NOTIFY_SOCKET: %s", error.strerror)
