"""The protocol's operations. The SDK translates each binding and version into calls of them."""

from collections.abc import AsyncGenerator, Collection
from dataclasses import dataclass
from datetime import UTC

import anyio
from a2a import types
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers.request_handler import RequestHandler, validate_request_params
from a2a.types import Task
from a2a.types import TaskPushNotificationConfig as Target
from a2a.utils import errors
from a2a.utils import task as paging
from a2a.utils.task import apply_history_length, validate_history_length

from adapters.message import Sender
from gateway.a2a import push
from gateway.a2a.settings import A2aSettings
from gateway.a2a.states import ENDED, IDLE, changed_at, state_of
from gateway.a2a.task_service import TaskService, own_task
from gateway.a2a.views import MakeTask, as_message, updates, view
from gateway.store.a2a_tasks import A2ATask
from gateway.store.database import Transaction

LONGEST_WAIT = 600
"""Nothing tells a blocking call that its caller has gone, and a held message can wait for days."""
MAX_LISTED = 1000
DEFAULT_PAGE_SIZE = 50


@dataclass(frozen=True)
class RequestInfo:
    """What a binding has learned of a request. It travels in the SDK's context."""

    caller: Sender
    agent: str
    version: str


@dataclass(frozen=True)
class _Page:
    total: int
    tasks: list[MakeTask]
    next_token: str


def _request_info(context: ServerCallContext) -> RequestInfo:
    request_info: RequestInfo = context.state["request_info"]
    return request_info


class Handler(RequestHandler):
    def __init__(self, task_service: TaskService, settings: A2aSettings) -> None:
        self._task_service = task_service
        self._settings = settings

    @validate_request_params
    async def on_message_send(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> Task | types.Message:
        caller = _request_info(context).caller
        task_id = await self._take(params, _request_info(context))
        configuration = params.configuration
        wants_task = configuration.return_immediately or configuration.HasField("task_push_notification_config")
        with anyio.move_on_after(0 if configuration.return_immediately else LONGEST_WAIT):
            async for task in self._task_service.follow(caller, task_id):
                if task.status.state in IDLE:
                    return (None if wants_task else as_message(task)) or apply_history_length(task, configuration)
        return apply_history_length(await self._task_service.get(caller, task_id), configuration)

    @validate_request_params
    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        """It stays open through an approval, which is given elsewhere."""
        task_id = await self._take(params, _request_info(context))
        until = (*ENDED, types.TaskState.TASK_STATE_INPUT_REQUIRED)
        async for event in self._events(_request_info(context).caller, task_id, until):
            yield apply_history_length(event, params.configuration) if isinstance(event, Task) else event

    @validate_request_params
    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        async for event in self._events(_request_info(context).caller, params.id, ENDED):
            if isinstance(event, Task) and event.status.state in ENDED:
                raise errors.UnsupportedOperationError("The task has ended. Get it instead.")
            yield event

    @validate_request_params
    async def on_get_task(self, params: types.GetTaskRequest, context: ServerCallContext) -> Task:
        validate_history_length(params)
        return apply_history_length(await self._task_service.get(_request_info(context).caller, params.id), params)

    @validate_request_params
    async def on_cancel_task(self, params: types.CancelTaskRequest, context: ServerCallContext) -> Task:
        await self._task_service.cancel(_request_info(context).caller, params.id)
        return await self._task_service.get(_request_info(context).caller, params.id)

    @validate_request_params
    async def on_list_tasks(
        self, params: types.ListTasksRequest, context: ServerCallContext
    ) -> types.ListTasksResponse:
        caller = _request_info(context).caller
        size = params.page_size if params.HasField("page_size") else DEFAULT_PAGE_SIZE
        validate_history_length(params)
        paging.validate_page_size(size)
        if (cursor := paging.decode_list_tasks_cursor(params.page_token)) is None and params.page_token:
            raise errors.InvalidParamsError("That is not a page token. Use the last answer's nextPageToken.")
        chat_id = params.context_id and self._task_service.chat_id(caller, params.context_id)
        since = params.status_timestamp_after.ToDatetime(UTC)

        def find(tx: Transaction) -> _Page:
            matching = tx.a2a_tasks.read(tx.a2a_tasks.latest(caller.id, MAX_LISTED, chat_id=chat_id))
            matching = [each for each in matching if params.status in (0, state_of(each)) and changed_at(each) >= since]
            matching.sort(key=lambda each: _cursor_of(each).sort_key(), reverse=True)
            left = [each for each in matching if not cursor or _cursor_of(each).sort_key() < cursor.sort_key()]
            token = paging.encode_list_tasks_cursor(_cursor_of(left[size - 1])) if len(left) > size else ""
            return _Page(total=len(matching), tasks=[view(tx, each) for each in left[:size]], next_token=token)

        page = await self._task_service.run(find)
        tasks = await anyio.to_thread.run_sync(lambda: [apply_history_length(make(), params) for make in page.tasks])
        for task in () if params.include_artifacts else tasks:
            task.ClearField("artifacts")
        return types.ListTasksResponse(
            tasks=tasks, next_page_token=page.next_token, page_size=size, total_size=page.total
        )

    @validate_request_params
    async def on_create_task_push_notification_config(self, params: Target, context: ServerCallContext) -> Target:
        push.check(params, self._settings)
        return await self._register(_request_info(context), params.task_id, params)

    @validate_request_params
    async def on_get_task_push_notification_config(
        self, params: types.GetTaskPushNotificationConfigRequest, context: ServerCallContext
    ) -> Target:
        if found := [each for each in await self._targets(context, params.task_id) if each.id == params.id]:
            return found[0]
        raise errors.TaskNotFoundError("The task has no push configuration with that id.")

    @validate_request_params
    async def on_list_task_push_notification_configs(
        self, params: types.ListTaskPushNotificationConfigsRequest, context: ServerCallContext
    ) -> types.ListTaskPushNotificationConfigsResponse:
        return types.ListTaskPushNotificationConfigsResponse(configs=await self._targets(context, params.task_id))

    @validate_request_params
    async def on_delete_task_push_notification_config(
        self, params: types.DeleteTaskPushNotificationConfigRequest, context: ServerCallContext
    ) -> None:
        push.require(self._settings)
        caller = _request_info(context).caller
        await self._task_service.run(lambda tx: push.remove(tx, own_task(tx, caller, params.task_id).id, params.id))

    async def on_get_extended_agent_card(
        self, params: types.GetExtendedAgentCardRequest, context: ServerCallContext
    ) -> types.AgentCard:
        raise errors.UnsupportedOperationError("There is no extended card. The public one says all.")

    async def _take(self, params: types.SendMessageRequest, request_info: RequestInfo) -> str:
        validate_history_length(params.configuration)
        target = params.configuration.task_push_notification_config
        if wants_push := params.configuration.HasField("task_push_notification_config"):
            push.check(target, self._settings)
        task_id = await self._task_service.take(request_info.caller, request_info.agent, params.message)
        if wants_push:
            await self._register(request_info, task_id, target)
        return task_id

    async def _events(self, caller: Sender, task_id: str, until: Collection[int]) -> AsyncGenerator[Event]:
        before = None
        async for task in self._task_service.follow(caller, task_id):
            if before is None:
                yield task
                # Clients wait for a closing status, even if the task was idle before they looked.
                before = Task(artifacts=task.artifacts) if task.status.state in until else task
            for update in updates(before, task):
                yield update
            if (before := task).status.state in until:
                return

    async def _register(self, request_info: RequestInfo, task_id: str, target: Target) -> Target:
        return await self._task_service.run(
            lambda tx: push.register(tx, own_task(tx, request_info.caller, task_id).id, target, request_info.version)
        )

    async def _targets(self, context: ServerCallContext, task_id: str) -> list[Target]:
        push.require(self._settings)
        found = await self._task_service.run(
            lambda tx: tx.pushes.of_task(own_task(tx, _request_info(context).caller, task_id).id)
        )
        return [Target.FromString(each.target) for each in found]


def _cursor_of(stored: A2ATask) -> paging.ListTasksCursor:
    return paging.ListTasksCursor(int(changed_at(stored).timestamp() * 1e6) * 1000, f"{stored.id:020}")
