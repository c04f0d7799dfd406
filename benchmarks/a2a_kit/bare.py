"""The SDK's own handler and stores around the kit's own agent, on loopback."""

import runpy
import sys
from contextlib import asynccontextmanager
from unittest.mock import Mock

import anyio
import grpc
import httpx
from a2a import types
from a2a.server.request_handlers import DefaultRequestHandler, GrpcHandler, default_request_handler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import BasePushNotificationSender, InMemoryPushNotificationConfigStore, InMemoryTaskStore
from a2a.types import a2a_pb2_grpc
from starlette.applications import Starlette

from gateway.web.listener import bind
from gateway.web.server import serve
from tests.gateway.a2a.calling import spare_address


def kits_agent(kit):
    """It was generated for an earlier SDK, which had other module names and made each task by itself."""
    sys.modules["a2a.server.apps"] = Mock()
    default_request_handler.DefaultRequestHandler = DefaultRequestHandler

    class Agent(runpy.run_path(str(kit / "sut/a2a-python/sut_agent.py"))["TckAgentExecutor"]):
        async def execute(self, context, event_queue):
            if not context.current_task and not context.message.message_id.startswith("tck-message-response"):
                ids = {"id": context.task_id, "context_id": context.context_id}
                status = "TASK_STATE_SUBMITTED"
                await event_queue.enqueue_event(types.Task(status={"state": status}, history=[context.message], **ids))
            await super().execute(context, event_queue)

    return Agent()


@asynccontextmanager
async def bare_server(kit, hooks):
    async def is_our_hook(url):
        return url in hooks

    listen = spare_address()
    grpc_listen = spare_address()
    urls = {"JSONRPC": f"http://{listen}", "HTTP+JSON": f"http://{listen}/rest", "GRPC": grpc_listen}
    card = types.AgentCard(
        name="bare",
        description="The SDK alone",
        version="1",
        supported_interfaces=[{"url": v, "protocol_binding": k, "protocol_version": "1.0"} for k, v in urls.items()],
        capabilities={"streaming": True, "push_notifications": True},
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[{"id": "kit", "name": "kit", "description": "The kit's scenarios", "tags": ["kit"]}],
    )
    async with httpx.AsyncClient() as client, anyio.create_task_group() as tasks:
        targets = InMemoryPushNotificationConfigStore()
        sender = BasePushNotificationSender(client, targets, push_url_validator=is_our_hook)
        handler = DefaultRequestHandler(
            kits_agent(kit), InMemoryTaskStore(), card, push_config_store=targets, push_sender=sender
        )
        routes = [*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")]
        app = Starlette(routes=[*routes, *create_rest_routes(handler, path_prefix="/rest")])
        tasks.start_soon(serve, app, bind(listen, "listen"))
        server = grpc.aio.server()
        server.add_insecure_port(grpc_listen)
        a2a_pb2_grpc.add_A2AServiceServicer_to_server(GrpcHandler(handler), server)
        await server.start()
        yield f"http://{listen}"
        await server.stop(None)
        tasks.cancel_scope.cancel()
