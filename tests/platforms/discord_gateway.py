"""The WebSocket half of the Discord stand-in: sessions, heartbeats, resuming and compression."""

import json
import zlib
from contextlib import suppress

from aiohttp import WSMsgType, web

from tests.platforms.loopback import changed

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, INVALID_SESSION, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 9, 10, 11


class Connection:
    def __init__(self, request, socket):
        self.request, self.socket, self.silent = request, socket, False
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
        self.identifies, self.resumes, self.heartbeats = [], 0, 0
        self.heartbeat_ms = 41_250
        self.close_code = None
        """Turns each IDENTIFY away."""
        self.connection = None
        self._token, self._welcome = token, welcome
        self._session, self._frames = None, []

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
            self._session, self._frames, self.connection = f"session-{len(self.identifies)}", [], None
            for name, data in self._welcome(self._session):
                self._record(name, data)
            await self._replay(connection, 0)
        elif op == RESUME and d["session_id"] == self._session:
            self.resumes, self.connection = self.resumes + 1, None
            self._record("RESUMED", {})
            await self._replay(connection, d["seq"])
        elif op == RESUME:
            await connection.op(INVALID_SESSION, False)

    async def _replay(self, connection, seen):
        while seen < len(self._frames):
            await connection.send(self._frames[seen])
            seen += 1
        self.connection = connection
