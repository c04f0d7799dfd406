"""Answers that are being written: streamed where Slack allows it, and otherwise edited.

All drafts share the workspace's budget. One begins only if the calls that will finish it can be set aside, and grows
only on what is left over, so a finished answer never waits for an allowance.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import anyio
from cachetools import TTLCache

from adapters.adapter import Delivered, Outcome, Outgoing, Progress, Refused, Step
from adapters.calls import CallError
from adapters.markup.document import Document, plain, with_activity
from adapters.markup.links import disarm_links
from adapters.message import Message
from adapters.slack.api import Api, Json
from adapters.slack.blocks import TASK_STATES, TASK_TITLE_LENGTH, closing_blocks, to_markdown
from adapters.slack.cleanup import Cleanup
from adapters.slack.directory import Directory
from adapters.slack.posting import Poster, metadata_of
from adapters.slack.settled import settled

APPEND_SECONDS = 1.0
EDIT_SECONDS = 3.0
"""Slack advises no more than one edit of a message in this time."""
SPREAD_SECONDS = 30
"""The drafts' pace would use up what is left of the budget in this time, so they slow down as it shrinks."""
SPARE_EDITS = 10
"""For plans and approval requests."""
WAIT_SECONDS = 2.0
RELEASE_SECONDS = 15
FORGET_SECONDS = 600
"""Slack ends a silent stream after about five minutes."""
UNAVAILABLE = ("unknown_method", "missing_scope", "not_allowed_token_type", "feature_disabled", "access_denied")


@dataclass
class _Draft:
    question_key: str
    streaming: bool
    ts: str = ""
    markdown: str | None = ""
    """What the stream holds. None once that is not known."""
    steps: dict[str, Step] = field(default_factory=dict)
    latest_steps: Sequence[Step] = ()
    """As the gateway last gave them. `steps` is what the stream shows."""
    edited: Document = ()
    forget_at: float = math.inf
    lock: anyio.Lock = field(default_factory=anyio.Lock)


class Drafts:
    """Owns the drafts that are open in this daemon, by their keys."""

    def __init__(self, api: Api, directory: Directory, poster: Poster, cleanup: Cleanup) -> None:
        self._api = api
        self._budget = api.budget
        self._directory = directory
        self._poster = poster
        self._cleanup = cleanup
        self._open: TTLCache[str, _Draft] = TTLCache(1000, FORGET_SECONDS)
        self._no_streams_until = 0.0

    async def show(self, progress: Progress) -> Outcome:
        for _ in self._forget_where(lambda each: each.forget_at < time.monotonic()):
            self._budget.spend("chat.update")  # with which another daemon has finished it
        if (draft := self._open.get(progress.key)) is None:
            if self._spare_edits() < 1:
                return Refused("the workspace has too many drafts", WAIT_SECONDS)
            draft = _Draft(progress.question.key, streaming=self._can_stream(progress), ts=progress.message_id)
        self._open[progress.key] = draft
        draft.latest_steps = progress.steps
        draft.forget_at = math.inf
        try:
            async with draft.lock:
                outcome = await self._append(draft, progress) if draft.streaming else None
                return outcome or await self._edit(draft, progress)
        finally:
            if not draft.ts:
                self._open.pop(progress.key, None)

    def pause(self, progress: Progress) -> float:
        draft = self._open.get(progress.key)
        if draft is None:
            return APPEND_SECONDS
        alike = sum(each.streaming == draft.streaming for each in self._open.values())
        left = self._budget.left("chat.appendStream") if draft.streaming else self._spare_edits()
        paced = min(alike * SPREAD_SECONDS / max(left, 1), SPREAD_SECONDS)
        return max(paced, APPEND_SECONDS if draft.streaming else EDIT_SECONDS)

    async def end(self, ts: str, outgoing: Outgoing) -> Outcome | None:
        """Returns None if the message does not hold the whole part now, and so has to be edited."""
        if (draft := self._find(ts)) is None:
            return None
        chat = outgoing.address.chat_id
        try:
            async with draft.lock:
                if not draft.streaming:
                    return None
                markdown = to_markdown(outgoing.part)
                if outgoing.kind == "answer" and draft.markdown is not None and markdown.startswith(draft.markdown):
                    return await self._complete(draft, markdown.removeprefix(draft.markdown), outgoing)
                await self._stop(draft, chat)
                return None
        finally:
            self._forget_where(lambda each: each.ts == ts)

    async def abandon(self, chat: str, ts: str) -> None:
        """Before a draft is deleted."""
        if (draft := self._find(ts)) and draft.streaming:
            await self._stop(draft, chat)
        self._forget_where(lambda each: each.ts == ts)

    def release(self, question: Message) -> None:
        """Its turn is over. Another daemon may send the answer, and then nothing else would free the draft's budget."""
        for draft in self._open.values():
            if draft.question_key == question.key:
                draft.forget_at = time.monotonic() + RELEASE_SECONDS

    def _can_stream(self, progress: Progress) -> bool:
        """A stream needs a thread. One that was left by a restart is edited, since its contents are not known."""
        if progress.message_id or progress.repeat or not progress.question.address.thread_id:
            return False
        owed = sum(each.streaming for each in self._open.values()) + self._cleanup.owed("chat.stopStream")
        has_budget = self._budget.left("chat.startStream") and self._budget.left("chat.stopStream") > owed
        return bool(has_budget) and time.monotonic() >= self._no_streams_until

    def _spare_edits(self) -> int:
        """Any draft may need an edit to finish, a stream too."""
        return self._budget.left("chat.update") - len(self._open) - SPARE_EDITS

    async def _append(self, draft: _Draft, progress: Progress) -> Outcome | None:
        """Returns None if the draft has to go on by edits."""
        chat = progress.question.address.chat_id
        markdown = settled(to_markdown(progress.part))
        sent = draft.markdown
        if sent is None or not (markdown.startswith(sent) or sent.startswith(markdown)):
            await self._stop(draft, chat, session_status="processing")
            return None
        added = markdown[len(sent) :]
        steps = [step for step in progress.steps if draft.steps.get(step.id) != step]
        if not (added or steps):
            return Delivered(draft.ts)
        if draft.ts and not self._budget.left("chat.appendStream"):
            return Refused("the workspace's streams have used their budget", WAIT_SECONDS)
        try:
            if draft.ts:
                await self._api.call("chat.appendStream", channel=chat, ts=draft.ts, chunks=_chunks(steps, added))
            else:
                draft.ts = await self._start(progress, _chunks(steps, added))
        except CallError as error:
            return await self._after_failure(draft, chat, error)
        draft.markdown = sent + added
        draft.steps |= {step.id: step for step in steps}
        return Delivered(draft.ts)

    async def _start(self, progress: Progress, chunks: list[Json]) -> str:
        address = progress.question.address
        user = progress.question.sender.id
        reader = {"recipient_user_id": user, "recipient_team_id": self._directory.team_of(user)}
        started = await self._api.call(
            "chat.startStream",
            token=None,
            channel=address.chat_id,
            thread_ts=address.thread_id,
            chunks=chunks,
            **reader,
        )
        return str(started["ts"])

    async def _after_failure(self, draft: _Draft, chat: str, error: CallError) -> Outcome | None:
        if not draft.ts:
            if error.code in UNAVAILABLE:
                self._no_streams_until = time.monotonic() + FORGET_SECONDS
            draft.streaming = False
            return error.outcome if error.failure == "unknown" else None
        if error.failure == "later":
            return Refused(str(error), error.retry_after or WAIT_SECONDS)
        await self._stop(draft, chat, session_status="processing")
        return None

    async def _edit(self, draft: _Draft, progress: Progress) -> Outcome:
        part = disarm_links(with_activity(progress.part, progress.activity))
        if not part or part == draft.edited:
            return Delivered(draft.ts)
        address = progress.question.address
        outgoing = Outgoing(address=address, part=part, key=progress.key, repeat=progress.repeat, kind="draft")
        if not draft.ts:
            outcome = await self._poster.post(outgoing)
        elif self._spare_edits() < 1:
            return Refused("the workspace's drafts have used their budget", WAIT_SECONDS)
        else:
            outcome = await self._poster.replace(draft.ts, outgoing)
        if isinstance(outcome, Delivered):
            draft.ts = outcome.message_id
            draft.edited = part
        return outcome

    async def _complete(self, draft: _Draft, rest: str, outgoing: Outgoing) -> Outcome | None:
        chat = outgoing.address.chat_id
        # An answer that was stopped ends in an ellipsis, and its tools did not finish.
        was_stopped = plain(outgoing.part).endswith("…")
        steps = (
            step if step.state in ("done", "failed") else replace(step, state="failed" if was_stopped else "done")
            for step in draft.latest_steps
        )
        chunks = _chunks([step for step in steps if draft.steps.get(step.id) != step], rest)
        closing: Json = {
            "blocks": closing_blocks(outgoing, feedback=self._poster.feedback) or None,
            "metadata": metadata_of(outgoing.key),
        }
        try:
            await self._api.call("chat.stopStream", channel=chat, ts=draft.ts, chunks=chunks or None, **closing)
            return Delivered(draft.ts)
        except CallError as error:
            is_limited = error.failure == "later"
        try:
            if is_limited and chunks:  # the words can be whole before the stream is stopped
                await self._api.call("chat.appendStream", channel=chat, ts=draft.ts, chunks=chunks)
        except CallError:
            is_limited = False
        await self._stop(draft, chat, **(closing if is_limited else {}))
        return Delivered(draft.ts) if is_limited else None

    async def _stop(self, draft: _Draft, chat: str, **arguments: object) -> None:
        draft.streaming = False
        await self._cleanup.call(("stream", chat, draft.ts), "chat.stopStream", channel=chat, ts=draft.ts, **arguments)

    def _find(self, ts: str) -> _Draft | None:
        return next((draft for draft in self._open.values() if draft.ts == ts), None)

    def _forget_where(self, is_over: Callable[[_Draft], bool]) -> list[str]:
        keys = [key for key, draft in self._open.items() if is_over(draft)]
        for key in keys:
            self._open.pop(key, None)
        return keys


def _chunks(steps: Sequence[Step], markdown: str) -> list[Json]:
    tasks: list[Json] = [
        {
            "type": "task_update",
            "id": step.id,
            "title": step.title[:TASK_TITLE_LENGTH],
            "status": TASK_STATES[step.state],
        }
        for step in steps
    ]
    return [*tasks, {"type": "markdown_text", "text": markdown}] if markdown else tasks
