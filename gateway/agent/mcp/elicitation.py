"""Takes a server's question to the person whose call it belongs to."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import anyio
import mcp_types as types

from gateway.agent.tools.questions import ASKER, Asker
from gateway.common.logs import describe

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _OpenCall:
    asker: Asker | None
    time_limit: anyio.CancelScope
    questions: list[anyio.CancelScope] = field(default_factory=list)


class OpenCalls:
    """The calls that are under way on one connection."""

    def __init__(self, server: str, timeout: float) -> None:
        self._server = server
        self._timeout = timeout
        self._calls: list[_OpenCall] = []

    def __bool__(self) -> bool:
        return bool(self._calls)

    @contextmanager
    def one_more(self, time_limit: anyio.CancelScope) -> Iterator[None]:
        call = _OpenCall(ASKER.get(), time_limit)
        self._calls.append(call)
        try:
            yield
        finally:
            self._calls.remove(call)
            for question in call.questions:
                question.cancel()

    async def elicit(self, context: Any, params: types.ElicitRequestParams) -> types.ElicitResult:
        """A question does not name its call. So if several turns have calls open, nobody is asked."""
        calls = list(self._calls)
        asker = calls[0].asker if calls else None
        if not (asker and isinstance(params, types.ElicitRequestFormParams)):
            return types.ElicitResult(action="cancel")
        if any(each.asker is None or each.asker.call.message_id != asker.call.message_id for each in calls):
            log.warning("MCP server %s asked a question while it served several turns; nobody was asked", self._server)
            return types.ElicitResult(action="cancel")
        try:
            with self._waiting_for_a_person(calls):
                answer = await asker.ask(self._server, params.message, params.requested_schema)
                values: Any = answer.values
                return types.ElicitResult(action=answer.action, content=values)
        except Exception as error:  # such as a form that is not as the protocol has it
            log.warning("MCP server %s: its question could not be asked (%s)", self._server, describe(error))
        return types.ElicitResult(action="cancel")

    @contextmanager
    def _waiting_for_a_person(self, calls: list[_OpenCall]) -> Iterator[None]:
        """The calls' time limits stand still meanwhile, and the question ends when any of the calls does."""
        with anyio.CancelScope() as question:
            for call in calls:
                call.questions.append(question)
                call.time_limit.deadline = math.inf
            try:
                yield
            finally:
                for call in calls:
                    call.questions.remove(question)
                    if not call.questions:
                        call.time_limit.deadline = anyio.current_time() + self._timeout
