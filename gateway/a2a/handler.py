"""The protocol's operations. The SDK brings each binding and version to them."""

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
from gateway.a2a.states import AT_REST, ENDED, changed_at, state_of
from gateway.a2a.task_service import TaskService, own_hire
from gateway.a2a.views import MakeTask, as_message, updates, view
from gateway.store.a2a_tasks import A2ATask
from gateway.store.database import Transaction

LONGEST_WAIT = 600
"""Nothing tells a blocking call that its caller has gone, and a held message can wait for days."""
MOST_LISTED, USUAL_PAGE = 1000, 50


@dataclass(frozen=True)
class Visit:
    """What a binding has learned of a request. It travels in the SDK's context."""

    caller: Sender
    agent: str
    version: str


def _visit(context: ServerCallContext) -> Visit:
    visit: Visit = context.state["visit"]
    return visit


class Handler(RequestHandler):
    def __init__(self, task_service: TaskService, settings: A2aSettings) -> None:
        self._task_service, self._settings = task_service, settings

    @validate_request_params
    async def on_message_send(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> Task | types.Message:
        caller, task_id = _visit(context).caller, await self._take(params, _visit(context))
        wishes = params.configuration
        wants_task = wishes.return_immediately or wishes.HasField("task_push_notification_config")
        with anyio.move_on_after(0 if wishes.return_immediately else LONGEST_WAIT):
            async for task in self._task_service.follow(caller, task_id):
                if task.status.state in AT_REST:
                    return (None if wants_task else as_message(task)) or apply_history_length(task, wishes)
        return apply_history_length(await self._task_service.get(caller, task_id), wishes)

    @validate_request_params
    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        """It stays open through an approval, which is given elsewhere."""
        task_id = await self._take(params, _visit(context))
        until = (*ENDED, types.TaskState.TASK_STATE_INPUT_REQUIRED)
        async for event in self._events(_visit(context).caller, task_id, until):
            yield apply_history_length(event, params.configuration) if isinstance(event, Task) else event

    @validate_request_params
    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        async for event in self._events(_visit(context).caller, params.id, ENDED):
            if isinstance(event, Task) and event.status.state in ENDED:
                raise errors.UnsupportedOperationError("The task has ended. Get it instead.")
            yield event

    @validate_request_params
    async def on_get_task(self, params: types.GetTaskRequest, context: ServerCallContext) -> Task:
        validate_history_length(params)
        return apply_history_length(await self._task_service.get(_visit(context).caller, params.id), params)

    @validate_request_params
    async def on_cancel_task(self, params: types.CancelTaskRequest, context: ServerCallContext) -> Task:
        await self._task_service.cancel(_visit(context).caller, params.id)
        return await self._task_service.get(_visit(context).caller, params.id)

    @validate_request_params
    async def on_list_tasks(
        self, params: types.ListTasksRequest, context: ServerCallContext
    ) -> types.ListTasksResponse:
        caller, size = _visit(context).caller, params.page_size if params.HasField("page_size") else USUAL_PAGE
        validate_history_length(params)
        paging.validate_page_size(size)
        if (cursor := paging.decode_list_tasks_cursor(params.page_token)) is None and params.page_token:
            raise errors.InvalidParamsError("That is not a page token. Use the last answer's nextPageToken.")
        chat_id = params.context_id and self._task_service.chat_id(caller, params.context_id)
        since = params.status_timestamp_after.ToDatetime(UTC)

        def find(tx: Transaction) -> tuple[int, list[MakeTask], str]:
            hires = tx.a2a_tasks.read(tx.a2a_tasks.latest(caller.id, MOST_LISTED, chat_id=chat_id))
            hires = [each for each in hires if params.status in (0, state_of(each)) and changed_at(each) >= since]
            hires.sort(key=lambda each: _place(each).sort_key(), reverse=True)
            left = [each for each in hires if not cursor or _place(each).sort_key() < cursor.sort_key()]
            token = paging.encode_list_tasks_cursor(_place(left[size - 1])) if len(left) > size else ""
            return len(hires), [view(tx, each) for each in left[:size]], token

        total, page, token = await self._task_service.run(find)
        tasks = await anyio.to_thread.run_sync(lambda: [apply_history_length(make(), params) for make in page])
        for task in () if params.include_artifacts else tasks:
            task.ClearField("artifacts")
        return types.ListTasksResponse(tasks=tasks, next_page_token=token, page_size=size, total_size=total)

    @validate_request_params
    async def on_create_task_push_notification_config(self, params: Target, context: ServerCallContext) -> Target:
        push.check(params, self._settings)
        return await self._register(_visit(context), params.task_id, params)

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
        caller = _visit(context).caller
        await self._task_service.run(lambda tx: push.remove(tx, own_hire(tx, caller, params.task_id).id, params.id))

    async def on_get_extended_agent_card(
        self, params: types.GetExtendedAgentCardRequest, context: ServerCallContext
    ) -> types.AgentCard:
        raise errors.UnsupportedOperationError("There is no extended card. The public one says all.")

    async def _take(self, params: types.SendMessageRequest, visit: Visit) -> str:
        validate_history_length(params.configuration)
        target = params.configuration.task_push_notification_config
        if wants_push := params.configuration.HasField("task_push_notification_config"):
            push.check(target, self._settings)
        task_id = await self._task_service.take(visit.caller, visit.agent, params.message)
        if wants_push:
            await self._register(visit, task_id, target)
        return task_id

    async def _events(self, caller: Sender, task_id: str, until: Collection[int]) -> AsyncGenerator[Event]:
        before = None
        async for task in self._task_service.follow(caller, task_id):
            if before is None:
                yield task
                # Clients wait for a closing status, even if the task was at rest before they looked.
                before = Task(artifacts=task.artifacts) if task.status.state in until else task
            for update in updates(before, task):
                yield update
            if (before := task).status.state in until:
                return

    async def _register(self, visit: Visit, task_id: str, target: Target) -> Target:
        return await self._task_service.run(
            lambda tx: push.register(tx, own_hire(tx, visit.caller, task_id).id, target, visit.version)
        )

    async def _targets(self, context: ServerCallContext, task_id: str) -> list[Target]:
        push.require(self._settings)
        found = await self._task_service.run(
            lambda tx: tx.pushes.of_hire(own_hire(tx, _visit(context).caller, task_id).id)
        )
        return [Target.FromString(each.target) for each in found]


def _place(hire: A2ATask) -> paging.ListTasksCursor:
    return paging.ListTasksCursor(int(changed_at(hire).timestamp() * 1e6) * 1000, f"{hire.id:020}")
