"""A server on loopback, and waiting for something to happen on one."""

import asyncio
import itertools
import os
import secrets
import socket
from contextlib import suppress

import anyio
from aiohttp import web

_waiters = set()


def _first_port():
    """A run without xdist starts anywhere above the usual four workers, since other such runs may be under way."""
    if worker := os.environ.get("PYTEST_XDIST_WORKER"):
        return 20_000 + 1000 * (int(worker.removeprefix("gw")) % 12)
    return 24_000 + secrets.randbelow(7000)


_ports = itertools.cycle(range(first := _first_port(), first + 1000))


def spare_port():
    """For a server that binds later. The system never hands these out by itself, and each worker has its own."""
    for port in itertools.islice(_ports, 1000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no spare port")


def changed():
    """Makes every `until` look at its condition again."""
    for waiter in _waiters:
        waiter.set()


async def until(condition, seconds=30):
    """Waits for `condition` to return something true, and returns that. Only a broken run reaches the deadline."""
    waiter = asyncio.Event()
    _waiters.add(waiter)
    try:
        with anyio.fail_after(seconds):
            while not (result := condition()):
                await waiter.wait()
                waiter.clear()
        return result
    finally:
        _waiters.discard(waiter)


@web.middleware
async def _announce(request, handler):
    try:
        return await handler(request)
    finally:
        changed()


class LoopbackServer:
    """Serves `routes()` at `url` inside an `async with`."""

    url = ""

    def routes(self):
        raise NotImplementedError

    async def __aenter__(self):
        app = web.Application(middlewares=[_announce], client_max_size=64 * 2**20)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
