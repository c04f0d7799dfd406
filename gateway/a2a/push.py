"""Posts a task to its caller's webhook whenever there is news, if an admin has listed that URL."""

import logging
import re
from datetime import timedelta
from typing import Any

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
from gateway.common.clock import now
from gateway.runtime.workers.local import Workers
from gateway.store.database import Store, Transaction
from gateway.store.pushes import Push

MAX_TARGETS, MAX_TARGET_BYTES = 10, 16_000
RETRY_SECONDS = (1, 5, 30, 120, 600, 3600)
POST_SECONDS, AT_ONCE, LOOKED_AT = 15, 16, 200
CLAIM_SECONDS = 2 * POST_SECONDS
log = logging.getLogger(__name__)


def require(settings: A2aSettings) -> None:
    if not settings.push_urls:
        raise PushNotificationNotSupportedError("Push is off. Ask an admin to add your URL to [a2a] push_urls.")


def listed(url: str, settings: A2aSettings) -> str | None:
    """The admin's own spelling of it, with the caller's query: so no two parsers can disagree on where it leads."""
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


def register(tx: Transaction, hire_id: int, target: Target, version: str) -> Target:
    """One without an id takes the task's, as protocol 0.3 expects."""
    target.task_id, target.id = str(hire_id), target.id or str(hire_id)
    if any(Target.FromString(each.target) == target for each in tx.pushes.of_hire(hire_id)):
        return target
    remove(tx, hire_id, target.id)
    if len(tx.pushes.of_hire(hire_id)) >= MAX_TARGETS:
        raise InvalidParamsError(f"A task may have {MAX_TARGETS} push configurations. Delete one.")
    tx.pushes.add(hire_id, target.SerializeToString(), version)
    return target


def remove(tx: Transaction, hire_id: int, target_id: str) -> None:
    for each in tx.pushes.of_hire(hire_id):
        if Target.FromString(each.target).id == target_id:
            tx.pushes.delete(each.id)


class Pusher:
    _client: httpx2.AsyncClient

    def __init__(self, store: Store, settings: A2aSettings) -> None:
        self._store, self._settings, self._posting = store, settings, anyio.Semaphore(AT_ONCE)

    async def run(self) -> None:
        async with await in_thread(lambda: httpx2.AsyncClient(follow_redirects=False, timeout=None)) as self._client:
            await Workers(self._tell, lambda: self._store.run(_with_news)).run()

    async def _tell(self, push_id: int) -> bool:
        async with self._posting:
            with anyio.CancelScope(shield=True):
                found = await self._store.run(lambda tx: _claim(tx, push_id))
            if found is None:
                return False
            outcome: dict[str, Any] = {"not_before": now()}  # if this daemon is stopped, another need not wait
            try:
                outcome = await self._try(*found)
            finally:
                with anyio.CancelScope(shield=True):
                    await self._store.run(lambda tx: tx.pushes.update(push_id, **outcome))
        return "told" in outcome

    async def _try(self, push: Push, news: str, make: MakeTask) -> dict[str, Any]:
        """Returns what changes in its row."""
        task = await anyio.to_thread.run_sync(make)
        if not await self._post(push, task):
            if push.failures < len(RETRY_SECONDS):
                later = now() + timedelta(seconds=RETRY_SECONDS[push.failures])
                return {"failures": push.failures + 1, "not_before": later}
            log.warning("a2a: a notification of task %d was given up after %d tries", push.hire_id, push.failures + 1)
        return {"told": news, "failures": 0, "not_before": None if task.status.state in ENDED else now()}

    async def _post(self, push: Push, task: Task) -> bool:
        target = Target.FromString(push.target)
        if (url := listed(target.url, self._settings)) is None:  # it has left the list since
            return False
        if push.version == "0.3":
            media_type, body = "application/json", to_compat_task(task).model_dump_json(exclude_none=True)
        else:
            media_type, body = "application/a2a+json", MessageToJson(StreamResponse(task=task), indent=None)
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


def _with_news(tx: Transaction) -> list[int]:
    if not (due := tx.pushes.due(LOOKED_AT)):
        return []
    if len(due) == LOOKED_AT:  # the others' turn is next
        tx.pushes.update(*(each.id for each in due), not_before=now())
    stamps = {hire.id: stamp(hire) for hire in tx.a2a_tasks.read({each.hire_id for each in due})}
    return [each.id for each in due if stamps[each.hire_id] != each.told]


def _claim(tx: Transaction, push_id: int) -> tuple[Push, str, MakeTask] | None:
    """Its news, which no other daemon will post meanwhile."""
    if (push := tx.pushes.get(push_id)) is None or push.not_before is None or push.not_before > now():
        return None
    [hire] = tx.a2a_tasks.read([push.hire_id])
    if stamp(hire) == push.told:
        return None
    tx.pushes.update(push_id, not_before=now() + timedelta(seconds=CLAIM_SECONDS))
    return push, stamp(hire), view(tx, hire)
