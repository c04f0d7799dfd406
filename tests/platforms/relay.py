"""A link to a server on loopback that can fall silent, as when a cable is pulled."""

import asyncio
from contextlib import closing, suppress

import anyio
from yarl import URL


class Relay:
    """Inside an `async with`, `url` leads where the given one does. While `flowing` is clear, nothing passes."""

    def __init__(self, url):
        self._target = URL(url)
        self.flowing = asyncio.Event()
        self._links = set()
        self.flowing.set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._link, "127.0.0.1", 0)
        self.url = str(self._target.with_port(self._server.sockets[0].getsockname()[1]))
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for link in self._links:
            link.cancel()
        await asyncio.gather(*self._links, return_exceptions=True)

    async def _link(self, from_client, to_client):
        self._links.add(asyncio.current_task())
        with closing(to_client), suppress(asyncio.CancelledError):
            from_server, to_server = await asyncio.open_connection(self._target.host, self._target.port)
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._copy, from_client, to_server)
                tasks.start_soon(self._copy, from_server, to_client)

    async def _copy(self, source, sink):
        with closing(sink), suppress(ConnectionError):
            while data := await source.read(2**16):
                await self.flowing.wait()
                sink.write(data)
