"""Speaks A2A to one remote agent. Only this module of the calling side imports the SDK."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import anyio
import httpx2
import tenacity
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    Task,
    TaskState,
)
from a2a.utils.errors import TaskNotFoundError

from adapters.threads import in_thread
from gateway.agent.mcp.faults import ServerError
from gateway.agent.mcp.http import http_client
from gateway.agent.remote.report import RemoteError, Report
from gateway.agent.team.settings import AgentSettings
from gateway.domain.notices import remote_agents as notices
from gateway.domain.notices.catalogue import Sentence
from gateway.store.remote_tasks import Handle

REQUEST_SECONDS = 30
ATTEMPTS = 3
_BINDINGS = ["JSONRPC", "HTTP+JSON"]
_NOT_TAKEN = (429, 503)
_with_retries = tenacity.retry(
    retry=tenacity.retry_if_exception(lambda error: isinstance(error, RemoteError) and error.repeatable),
    wait=tenacity.wait_exponential(0.5),
    stop=tenacity.stop_after_attempt(ATTEMPTS),
    reraise=True,
)


@dataclass(frozen=True)
class RemoteClient:
    """An open connection to one remote agent. Each method raises `RemoteError`."""

    _client: Client

    @_with_retries
    async def send(self, message_id: str, text: str, handle: Handle) -> Report:
        """With no deadline of its own, since an agent may answer only once it is done."""
        ids = {"message_id": message_id, "task_id": handle.task_id, "context_id": handle.context_id}
        request = SendMessageRequest(message=Message(role=Role.ROLE_USER, parts=[Part(text=text)], **ids))
        async with _as_remote_errors(seconds=None):
            [reply] = [each async for each in self._client.send_message(request)]
            return _report(reply.task) if reply.HasField("task") else Report("completed", _text(reply.message.parts))

    async def get_task(self, task_id: str) -> Report:
        async with _as_remote_errors():
            return _report(await self._client.get_task(GetTaskRequest(id=task_id)))

    @_with_retries
    async def cancel(self, task_id: str) -> None:
        async with _as_remote_errors():
            await self._client.cancel_task(CancelTaskRequest(id=task_id))


@asynccontextmanager
async def connected(agent: AgentSettings) -> AsyncIterator[RemoteClient]:
    headers = {name: value.get_secret_value() for name, value in agent.headers.items()}
    if agent.api_key:
        headers["Authorization"] = f"Bearer {agent.api_key.get_secret_value()}"
    http = await in_thread(http_client, headers, None)  # it bounds bodies, and follows no redirect
    http.event_hooks["response"].insert(0, _check)
    try:
        yield RemoteClient(await _discover(http, str(agent.url)))
    finally:
        with anyio.CancelScope(shield=True):
            await http.aclose()


@_with_retries
async def _discover(http: httpx2.AsyncClient, url: str) -> Client:
    resolver = A2ACardResolver(http, url, "") if url.endswith(".json") else A2ACardResolver(http, url)
    async with _as_remote_errors(otherwise=notices.NO_CARD):
        card = await resolver.get_agent_card()
        ours = urlsplit(url)
        for interface in card.supported_interfaces:  # the card chooses the path, and never who gets the key
            interface.url = urlsplit(interface.url)._replace(scheme=ours.scheme, netloc=ours.netloc).geturl()
        config = ClientConfig(streaming=False, polling=True, httpx_client=http, supported_protocol_bindings=_BINDINGS)
        return ClientFactory(config).create(card)


async def _check(response: httpx2.Response) -> None:
    status = response.status_code
    if status in (401, 403):
        raise RemoteError(notices.WRONG_KEY())
    if 300 <= status < 400:
        raise RemoteError(notices.MOVED())
    if status > 400 and status not in (404, 409):  # in those the SDK reads the protocol's own errors
        retryable = status in (408, 429) or status >= 500
        raise RemoteError(notices.HTTP_ERROR(status=status), retryable=retryable, repeatable=status in _NOT_TAKEN)
    if response.headers.get("content-type", "").startswith("text/event-stream"):
        raise RemoteError(notices.UNASKED_STREAM())


@asynccontextmanager
async def _as_remote_errors(
    seconds: float | None = REQUEST_SECONDS, otherwise: Sentence = notices.NOT_A2A
) -> AsyncIterator[None]:
    """Replaces the SDK's errors, whose words may quote what the other side sent."""
    try:
        with anyio.fail_after(seconds):
            yield
    except RemoteError:
        raise
    except TaskNotFoundError:
        raise RemoteError(notices.UNKNOWN_TASK()) from None
    except ServerError:
        raise RemoteError(notices.TOO_LARGE()) from None
    except Exception as error:
        cause = error if isinstance(error, TimeoutError) else error.__cause__
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            raise RemoteError(notices.UNREACHABLE(), retryable=True, repeatable=True) from None
        if isinstance(cause, httpx2.TransportError | TimeoutError):
            raise RemoteError(notices.WENT_SILENT(), retryable=True) from None
        raise RemoteError(otherwise()) from None


def _report(task: Task) -> Report:
    status = task.status
    state = TaskState.Name(status.state).removeprefix("TASK_STATE_").lower()
    # An artifact that was streamed is stored as many parts, each of which may end within a word or a private value.
    made = "\n\n".join(_file(each.parts) or _text(each.parts, between="") for each in task.artifacts).strip()
    said = _text(status.message.parts)
    if state == "completed":
        last = next((each.parts for each in reversed(task.history) if each.role == Role.ROLE_AGENT), ())
        said = made or said or _text(last)
    elif state == "input_required":
        said = said or made
    stamp = (status.timestamp.ToJsonString() if status.HasField("timestamp") else "", status.message.message_id)
    return Report(state, said, task_id=task.id, context_id=task.context_id, stamp=stamp)


def _file(parts: Sequence[Part]) -> str:
    """A link, or a text file that came whole: a name between its pieces could cut through a private value."""
    if len(parts) != 1:
        return ""
    part = parts[0]
    text = part.url
    if part.media_type.startswith(("text/", "application/json")) and b"\0" not in part.raw:  # as UTF-16 has
        with suppress(UnicodeDecodeError):
            text = text or part.raw.decode("utf-8-sig")
    return text and f"{part.filename or 'A file'}:\n{text}"


def _text(parts: Iterable[Part], between: str = "\n") -> str:
    pieces = [
        part.text if part.HasField("text") else f"\n({'Data' if part.HasField('data') else 'A file'} was left out.)\n"
        for part in parts
    ]
    return between.join(pieces).strip()
