"""The gRPC binding, which needs the extra `grpc`."""

import inspect
from collections.abc import AsyncIterator
from contextvars import ContextVar
from typing import Any

import anyio
import grpc
from a2a.compat.v0_3 import a2a_v0_3_pb2_grpc
from a2a.compat.v0_3.grpc_handler import CompatGrpcHandler
from a2a.server.context import ServerCallContext
from a2a.server.request_handlers.grpc_handler import DefaultGrpcServerCallContextBuilder, GrpcHandler
from a2a.types import a2a_pb2_grpc

from gateway.a2a.callers import Callers
from gateway.a2a.handler import Handler, RequestInfo
from gateway.a2a.http import MAX_BODY_BYTES, agent_named
from gateway.a2a.tls import TlsListener
from gateway.common.errors import GatehouseError
from gateway.runtime.live_config import LiveConfig
from gateway.web.refusal import RefusalError
from gateway.web.server import MAX_CONNECTIONS

_CODES = {401: grpc.StatusCode.UNAUTHENTICATED, 404: grpc.StatusCode.NOT_FOUND, 503: grpc.StatusCode.UNAVAILABLE}
_request_info: ContextVar[RequestInfo] = ContextVar("request_info")


class _Contexts(DefaultGrpcServerCallContextBuilder):
    def build(self, context: Any) -> ServerCallContext:
        built = super().build(context)
        built.state["request_info"] = _request_info.get()
        return built


class _SignedIn:
    """Signs the caller in before each method of the SDK's servicer, whose own hook cannot await a token's check."""

    def __init__(self, servicer: object, version: str, callers: Callers, live: LiveConfig) -> None:
        self._servicer = servicer
        self._version = version
        self._callers = callers
        self._live = live

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._servicer, name)

        async def unary(request: Any, context: Any) -> Any:
            await self._sign_in(request, context)
            return await method(request, context)

        async def stream(request: Any, context: Any) -> AsyncIterator[Any]:
            await self._sign_in(request, context)
            async for each in method(request, context):
                yield each

        return stream if inspect.isasyncgenfunction(method) else unary

    async def _sign_in(self, request: Any, context: Any) -> None:
        authorization = dict(context.invocation_metadata()).get("authorization", "")
        common_name = next(iter(context.auth_context().get("x509_common_name", ())), b"").decode()
        try:
            caller = await self._callers.identify(authorization, common_name)
            _request_info.set(
                RequestInfo(caller, agent_named(self._live, getattr(request, "tenant", "")), self._version)
            )
        except RefusalError as error:
            await context.abort(_CODES[error.status], f"{error.cause} {error.fix}")


async def start_grpc(listen: str, handler: Handler, callers: Callers, live: LiveConfig, tls: TlsListener | None) -> Any:
    options = [("grpc.max_receive_message_length", MAX_BODY_BYTES), ("grpc.so_reuseport", 0)]
    server = grpc.aio.server(options=options, maximum_concurrent_rpcs=MAX_CONNECTIONS)
    services: list[tuple[Any, Any, str]] = [(a2a_pb2_grpc, GrpcHandler, "1.0")]
    if live.config.a2a.protocol_0_3:
        services.append((a2a_v0_3_pb2_grpc, CompatGrpcHandler, "0.3"))
    for service, servicer, version in services:
        signed_in = _SignedIn(servicer(handler, _Contexts()), version, callers, live)
        service.add_A2AServiceServicer_to_server(signed_in, server)
    try:
        if tls:
            credentials = grpc.ssl_server_credentials([(tls.key, tls.certificate)], tls.client_ca, True)
            server.add_secure_port(listen, credentials)
        else:
            server.add_insecure_port(listen)
    except RuntimeError:
        raise GatehouseError(f"Cannot listen on {listen}. Set [a2a.grpc] listen to another.") from None
    await server.start()
    return server


async def stop_when_cancelled(server: Any) -> None:
    try:
        await anyio.sleep_forever()
    finally:
        with anyio.move_on_after(3, shield=True):
            await server.stop(None)
