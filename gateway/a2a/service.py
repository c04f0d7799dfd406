"""The parts of the serving side, put together. Importing it loads the SDK."""

from collections.abc import Callable
from importlib.util import find_spec

from anyio.abc import TaskGroup

from gateway.a2a.callers import Callers
from gateway.a2a.handler import Handler
from gateway.a2a.http import Endpoints
from gateway.a2a.push import Pusher
from gateway.a2a.settings import CHANNEL
from gateway.a2a.task_service import TaskService
from gateway.a2a.tls import TlsListener
from gateway.common.errors import GatehouseError
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store


class Service:
    """Owns the A2A routes, the listeners for TLS and gRPC, and the push notifications."""

    def __init__(self, store: Store, live: LiveConfig, halt: Callable[[int], None]) -> None:
        """Reads certificates and binds a socket, so call it from a worker thread."""
        self._store = store
        self._live = live
        self._settings = live.config.a2a
        if self._settings.grpc:
            if not find_spec("grpc"):
                raise GatehouseError('[a2a.grpc] needs an extra. Run: pip install "gatehouse-gateway[grpc]"')
            from gateway.a2a import grpc

            self._grpc = grpc
        task_service = TaskService(store, halt, self._settings.input_modes)
        self._handler = Handler(task_service, self._settings)
        self._callers = Callers(self._settings, store.keys)
        self._tls = TlsListener(self._settings.tls, live.config.folder) if self._settings.tls else None
        self.adapters = {CHANNEL: task_service.adapter}
        self.routes = Endpoints(self._handler, self._callers, live).routes

    async def start(self, tasks: TaskGroup) -> None:
        if self._settings.push_urls:
            tasks.start_soon(Pusher(self._store, self._settings).run)
        if self._tls:
            tasks.start_soon(self._tls.serve, self.routes)
        if grpc := self._settings.grpc:
            server = await self._grpc.start_grpc(grpc.listen, self._handler, self._callers, self._live, self._tls)
            tasks.start_soon(self._grpc.stop_when_cancelled, server)
