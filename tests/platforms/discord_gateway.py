"""The WebSocket half of the Discord fake: sessions, heartbeats, resuming and compression."""

import json
import zlib
from contextlib import suppress

from aiohttp import WSMsgType, web

from tests.platforms.loopback import changed

DISPATCH = 0
HEARTBEAT = 1
IDENTIFY = 2
RESUME = 6
INVALID_SESSION = 9
HELLO = 10
HEARTBEAT_ACK = 11


class Connection:
    def __init__(self, request, socket):
        self.request = request
        self.socket = socket
        self.silent = False
        self._deflate = zlib.compressobj() if request.query.get("compress") == "zlib-stream" else None

    async def send(self, text):
        if self.silent:
            return
        with suppress(ConnectionError):
            if self._deflate:
                packed = self._deflate.compress(text.encode()) + self._deflate.flush(zlib.Z_SYNC_FLUSH)
                await self.socket.send_bytes(packed)
            else:
                await self.socket.send_str(text)

    async def op(self, code, data=None):
        await self.send(json.dumps({"op": code, "d": data}))


class Gateway:
    """`welcome` is given each new session's id, and returns its first events."""

    def __init__(self, token, welcome):
        self.identifies = []
        self.resumes = 0
        self.heartbeats = 0
        self.heartbeat_ms = 41_250
        self.close_code = None
        """Turns each IDENTIFY away."""
        self.connection = None
        self._token = token
        self._welcome = welcome
        self._session = None
        self._frames = []

    async def dispatch(self, name, data):
        """An event is kept for the session to resume from. Without a session it is gone."""
        if self._session:
            frame = self._record(name, data)
            if self.connection:
                await self.connection.send(frame)

    def drop(self, *, resumable):
        if not resumable:
            self._session = None
        if self.connection and self.connection.request.transport:
            self.connection.request.transport.abort()
        self.connection = None

    async def serve(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        connection = Connection(request, socket)
        await connection.op(HELLO, {"heartbeat_interval": self.heartbeat_ms})
        async for frame in socket:
            if frame.type is WSMsgType.TEXT:
                await self._answer(connection, **json.loads(frame.data))
                changed()
        return socket

    def _record(self, name, data):
        self._frames.append(json.dumps({"op": DISPATCH, "t": name, "s": len(self._frames) + 1, "d": data}))
        return self._frames[-1]

    async def _answer(self, connection, op, d):
        if op == HEARTBEAT:
            self.heartbeats += 1
            await connection.op(HEARTBEAT_ACK)
        elif op == IDENTIFY:
            self.identifies.append(d)
            if code := (4004 if d["token"] != self._token else self.close_code):
                await connection.socket.close(code=code)
                return
            self._session = f"session-{len(self.identifies)}"
            self._frames = []
            self.connection = None
            for name, data in self._welcome(self._session):
                self._record(name, data)
            await self._replay(connection, 0)
        elif op == RESUME and d["session_id"] == self._session:
            self.resumes = self.resumes + 1
            self.connection = None
            self._record("RESUMED", {})
            await self._replay(connection, d["seq"])
        elif op == RESUME:
            await connection.op(INVALID_SESSION, False)

    async def _replay(self, connection, seen):
        while seen < len(self._frames):
            await connection.send(self._frames[seen])
            seen += 1
        self.connection = connection
