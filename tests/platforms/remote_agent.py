"""An A2A agent on the SDK's own server, on loopback."""

import asyncio
import socket
from collections import deque

import anyio
import uvicorn
from a2a.helpers.proto_helpers import new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, Part, TaskState
from starlette.applications import Starlette
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tests.platforms.loopback import changed, until
from tests.platforms.mcp_remote import _Uvicorn

KEY = "fake-remote-key"


class RemoteAgent(AgentExecutor):
    """Answers from `script` while that lasts, and then echoes.

    An answer is a list of steps, or one: a text or a `Part` for the artifact, an `asyncio.Event` to wait for, or a
    state and its words, such as `("input_required", "Which?")`. The state `message` answers without a task.
    """

    def __init__(self, binding="JSONRPC", version="1.0", card_origin=None):
        self.binding = binding
        self.version = version
        self.card_origin = card_origin
        self.script = deque()
        self.messages = []
        self.task_ids = []
        self.cancelled = []
        self.headers = []
        self.outage = deque()
        """Responses for the next requests, in place of the server's."""

    @property
    def texts(self):
        return [message.parts[0].text for message in self.messages]

    def will(self, *answers):
        self.script.extend(answers)

    async def execute(self, context, event_queue):
        self.messages.append(context.message)
        self.task_ids.append(context.task_id)
        changed()
        answer = self.script.popleft() if self.script else f"Remote heard: {context.get_user_input()}"
        if isinstance(answer, tuple) and answer[0] == "message":
            await event_queue.enqueue_event(new_text_message(answer[1]))
            return
        await event_queue.enqueue_event(context.current_task or new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        made = False
        for step in answer if isinstance(answer, list) else [answer]:
            if isinstance(step, asyncio.Event):
                await step.wait()
            elif isinstance(step, tuple):
                words = task.new_agent_message([Part(text=step[1])])
                await task.update_status(TaskState.Value(f"TASK_STATE_{step[0].upper()}"), words)
                return
            else:
                await task.add_artifact([Part(text=step) if isinstance(step, str) else step], "result", append=made)
                made = True
        await task.complete()

    async def cancel(self, context, event_queue):
        self.cancelled.append(context.task_id)
        changed()
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()

    async def __aenter__(self):
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.serve = Starlette(routes=self._build())
        self._uvicorn = _Uvicorn(uvicorn.Config(self._app, interface="asgi3", lifespan="off", log_config=None))
        self._serving = asyncio.create_task(self._uvicorn.serve([listener]))
        await until(lambda: self._uvicorn.started)
        return self

    async def __aexit__(self, *_):
        with anyio.CancelScope(shield=True):
            self._uvicorn.should_exit = self._uvicorn.force_exit = True
            await self._serving
            await self._handler.aclose()

    def _build(self):
        about = {"name": "fake", "description": "A fake", "version": "1"}
        url = f"{self.card_origin or self.url}/work"
        legacy = self.version == "0.3"
        interface = AgentInterface(url=url, protocol_binding=self.binding, protocol_version=self.version)
        about |= {"default_input_modes": ["text/plain"], "default_output_modes": ["text/plain"]}
        about["skills"] = [{"id": "work", "name": "Work", "description": "Any", "tags": ["any"]}]
        card = AgentCard(**about, capabilities=AgentCapabilities(), supported_interfaces=[interface])
        self._handler = handler = DefaultRequestHandler(self, InMemoryTaskStore(), card)
        if self.binding == "JSONRPC":
            routes = create_jsonrpc_routes(handler, "/work", enable_v0_3_compat=legacy)
        else:
            routes = create_rest_routes(handler, path_prefix="/work", enable_v0_3_compat=legacy)
        if not legacy:
            return [*create_agent_card_routes(card), *routes]
        old_card = about | {"url": url, "protocolVersion": "0.3.0", "preferredTransport": self.binding}
        return [Route("/.well-known/agent-card.json", lambda _: JSONResponse(old_card)), *routes]

    async def _app(self, scope, receive, send):
        self.headers.append(headers := HTTPConnection(scope).headers)
        if self.outage:
            await self.outage.popleft()(scope, receive, send)
        elif f"Bearer {KEY}" != headers.get("authorization") and headers.get("x-api-key") != KEY:
            await Response(status_code=401)(scope, receive, send)
        else:
            await self.serve(scope, receive, send)
        changed()
