"""Posts a task to its caller's webhook whenever it changes, if an admin has listed that URL."""

import logging
import re
from dataclasses import dataclass

import anyio
import httpx2
from a2a.compat.v0_3.conversions import to_compat_task
from a2a.types import StreamResponse, Task
from a2a.types import TaskPushNotificationConfig as Target
from a2a.utils.errors import InvalidParamsError, PushNotificationNotSupportedError
from google.protobuf.json_format import MessageToJson
from pydantic import HttpUrl, ValidationError

from adapters.threads import in_thread
from gateway.a2a.settings import A2aSettings
from gateway.a2a.states import ENDED, stamp
from gateway.a2a.views import MakeTask, view
from gateway.common.clock import seconds_until
from gateway.runtime.workers.local import Workers
from gateway.store.database import Store, Transaction
from gateway.store.pushes import Push

MAX_TARGETS = 10
MAX_TARGET_BYTES = 16_000
RETRY_SECONDS = (1, 5, 30, 120, 600, 3600)
POST_SECONDS = 15
AT_ONCE = 16
CHECKED_AT_ONCE = 200
CLAIM_SECONDS = 2 * POST_SECONDS
LONGEST_RETRY = max(RETRY_SECONDS)
log = logging.getLogger(__name__)


def require(settings: A2aSettings) -> None:
    if not settings.push_urls:
        raise PushNotificationNotSupportedError("Push is off. Ask an admin to add your URL to [a2a] push_urls.")


def listed(url: str, settings: A2aSettings) -> str | None:
    """The URL as an admin listed it, with the caller's query, so that no two parsers can disagree on where it leads."""
    try:
        given = HttpUrl(url)
    except ValidationError:
        return None
    for each in settings.push_urls:
        if all(getattr(given, part) == getattr(each, part) for part in ("scheme", "username", "host", "port", "path")):
            return re.split("[?#]", str(each))[0] + (f"?{given.query}" if given.query else "")
    return None


def check(target: Target, settings: A2aSettings) -> None:
    require(settings)
    if not listed(target.url, settings):
        raise InvalidParamsError("That push URL is not allowed. Ask an admin to add it to [a2a] push_urls.")
    fit_for_headers = all(re.fullmatch(r"[!-~]([ -~]*[!-~])?", each) for each in _credentials(target).values())
    if target.ByteSize() > MAX_TARGET_BYTES or not fit_for_headers:
        raise InvalidParamsError(f"A push configuration is at most {MAX_TARGET_BYTES:,} bytes, with tokens in ASCII.")


def register(tx: Transaction, task_id: int, target: Target, version: str) -> Target:
    """One without an id takes the task's, as protocol 0.3 expects."""
    target.task_id = str(task_id)
    target.id = target.id or str(task_id)
    if any(Target.FromString(each.target) == target for each in tx.pushes.of_task(task_id)):
        return target
    remove(tx, task_id, target.id)
    if len(tx.pushes.of_task(task_id)) >= MAX_TARGETS:
        raise InvalidParamsError(f"A task may have {MAX_TARGETS} push configurations. Delete one.")
    tx.pushes.add(task_id, target.SerializeToString(), version)
    return target


def remove(tx: Transaction, task_id: int, target_id: str) -> None:
    for each in tx.pushes.of_task(task_id):
        if Target.FromString(each.target).id == target_id:
            tx.pushes.delete(each.id)


@dataclass(frozen=True)
class _Claimed:
    """An update that no other daemon will post for `CLAIM_SECONDS`."""

    push: Push
    stamp: str
    make_task: MakeTask


class Pusher:
    """Checks the registered tasks for changes, and posts each change with retries."""

    _client: httpx2.AsyncClient

    def __init__(self, store: Store, settings: A2aSettings) -> None:
        self._store = store
        self._settings = settings
        self._posting = anyio.Semaphore(AT_ONCE)

    async def run(self) -> None:
        async with await in_thread(lambda: httpx2.AsyncClient(follow_redirects=False, timeout=None)) as self._client:
            await Workers(self._notify, lambda: self._store.run(_with_updates)).run()

    async def _notify(self, push_id: int) -> bool:
        """Returns whether there may be a further update to post."""
        async with self._posting:
            with anyio.CancelScope(shield=True):
                claimed = await self._store.run(lambda tx: _claim(tx, push_id))
            if claimed is None:
                return False
            try:
                task = await anyio.to_thread.run_sync(claimed.make_task)
                delivered = await self._post(claimed.push, task)
            except BaseException:  # if this daemon is stopped, another need not wait for the claim to end
                with anyio.CancelScope(shield=True):
                    await self._store.run(lambda tx: tx.pushes.check_again_in([push_id], 0))
                raise
            with anyio.CancelScope(shield=True):
                is_settled = await self._store.run(lambda tx: _record_attempt(tx, claimed, task, delivered=delivered))
        return is_settled

    async def _post(self, push: Push, task: Task) -> bool:
        target = Target.FromString(push.target)
        if (url := listed(target.url, self._settings)) is None:  # an admin has taken it off the list
            return False
        if push.version == "0.3":
            media_type = "application/json"
            body = to_compat_task(task).model_dump_json(exclude_none=True)
        else:
            media_type = "application/a2a+json"
            body = MessageToJson(StreamResponse(task=task), indent=None)
        headers = {"Content-Type": media_type, **_credentials(target)}
        try:
            with anyio.fail_after(POST_SECONDS):
                async with self._client.stream("POST", url, content=body, headers=headers) as response:
                    self._client.cookies.clear()  # one caller's webhook must not pass them to another's
                    return response.is_success
        except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError):
            return False


def _credentials(target: Target) -> dict[str, str]:
    given = target.authentication
    headers = {"Authorization": given.credentials and f"{given.scheme} {given.credentials}"}
    return {name: value for name, value in (headers | {"X-A2A-Notification-Token": target.token}).items() if value}


def _with_updates(tx: Transaction) -> list[int]:
    if not (due := tx.pushes.due(CHECKED_AT_ONCE, longest_first_wait=CLAIM_SECONDS, longest_retry=LONGEST_RETRY)):
        return []
    if len(due) == CHECKED_AT_ONCE:  # so that the others are checked next
        tx.pushes.check_again_in([each.id for each in due], 0)
    stamps = {task.id: stamp(task) for task in tx.a2a_tasks.read({each.task_id for each in due})}
    return [each.id for each in due if stamps[each.task_id] != each.reported]


def _claim(tx: Transaction, push_id: int) -> _Claimed | None:
    if (push := tx.pushes.get(push_id)) is None or push.not_before is None:
        return None
    if seconds_until(push.not_before, longest=LONGEST_RETRY if push.failures else CLAIM_SECONDS):
        return None
    [stored] = tx.a2a_tasks.read([push.task_id])
    if stamp(stored) == push.reported:
        return None
    tx.pushes.check_again_in([push_id], CLAIM_SECONDS)
    return _Claimed(push, stamp(stored), view(tx, stored))


def _record_attempt(tx: Transaction, claimed: _Claimed, task: Task, *, delivered: bool) -> bool:
    """Returns False if the notification is to be tried again."""
    push = claimed.push
    if not delivered and push.failures < len(RETRY_SECONDS):
        tx.pushes.defer(push, RETRY_SECONDS[push.failures])
        return False
    if not delivered:
        warning = "a2a: a notification of task %d was given up after %d tries"
        tx.on_commit(lambda: log.warning(warning, push.task_id, push.failures + 1))
    tx.pushes.mark_reported(push, claimed.stamp, task_ended=task.status.state in ENDED)
    return True
