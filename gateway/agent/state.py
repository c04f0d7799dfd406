"""A turn as far as it has come, and how a step of it is stored."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
)

from gateway.agent.context import TurnContext
from gateway.agent.cost.ledger import record
from gateway.agent.history import Past, storable, without_tools
from gateway.agent.team.handoff import Handoff, split_block
from gateway.agent.tools.results import AbandonedError
from gateway.agent.tools.visible import SEARCH
from gateway.agent.turn import Turn
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Transaction
from gateway.store.progress import Checkpoint

MAX_CALLS_IN_A_STEP = 50
LEFT_OUT = "(This result has been left out, to make room.)"
_NUL = re.compile(r"(?<!\\)(?:\\\\)*+\\u0000")


@dataclass
class TurnState:
    live: LiveConfig
    turn: Turn
    past: Past
    messages: list[ModelMessage] = field(default_factory=list)
    said: int = 0
    told_of: frozenset[int] = frozenset()
    handoff: Handoff | None = None
    stalled: bool = False
    """The agent has stopped with its handoff missing or garbled."""
    reminded: int = 0
    sent_back: int = 0
    """How often a Stop hook has made the turn go on."""

    @property
    def context(self) -> TurnContext:
        """Under the configuration as it is now."""
        return TurnContext(self.live.config, self.turn.entries)

    @property
    def request(self) -> list[ModelMessage]:
        messages = [*self.past.messages(), *self.messages]
        return messages if self.context.has_tools else without_tools(messages)

    @property
    def unsaid(self) -> str:
        return self.text(self.said)

    def text(self, start: int = 0) -> str:
        """What the model has written, without any handoff block."""
        texts = [each.text or "" for each in self.messages[start:] if isinstance(each, ModelResponse)]
        if self.hands_off_by_block:
            texts = [split_block(each)[0] for each in texts]
        return "\n\n".join(filter(None, map(str.strip, texts)))

    @property
    def hands_off_by_block(self) -> bool:
        return self.context.may_hand_off and not self.context.has_tools

    def search_results(self) -> Iterator[str]:
        for message in (*self.past.messages(), *self.messages):
            for part in message.parts:
                if isinstance(part, ToolReturnPart) and part.tool_name == SEARCH:
                    yield str(part.content)

    def shed_results(self) -> bool:
        """Blanks the oldest long results of this turn, when it does not fit even alone. False if there are none."""
        for index, message in enumerate(self.messages):
            if isinstance(message, ModelRequest):
                parts = [_shed(part) for part in message.parts]
                if parts != list(message.parts):
                    self.messages[index] = replace(message, parts=parts)
                    return True
        return False

    def save_step(self, wanted: Sequence[ToolCallPart], tx: Transaction) -> None:
        turn, first = self.turn, self.turn.entries[0]
        if not tx.inbox.has_all(turn.ids):
            raise AbandonedError
        tx.progress.save(turn.ids, Checkpoint(messages=storable(self.messages), said=self.said))
        record(tx, self.live.config, turn, kept=True)
        tx.calls.add(first.conversation_id, first.id, len(self.messages), [_row(*each) for each in enumerate(wanted)])


def _shed(part: ModelRequestPart) -> ModelRequestPart:
    if type(part) is ToolReturnPart and len(str(part.content)) > 10 * len(LEFT_OUT):
        return ToolReturnPart(part.tool_name, LEFT_OUT, part.tool_call_id, outcome=part.outcome)
    return part


def _row(position: int, part: ToolCallPart) -> dict[str, Any]:
    row: dict[str, Any] = {"tool": part.tool_name, "arguments": {}, "state": "failed", "result": ""}
    if position >= MAX_CALLS_IN_A_STEP:
        return row | {"result": f"This call was not made: the limit is {MAX_CALLS_IN_A_STEP} at a time."}
    try:
        arguments = part.args_as_dict(raise_if_invalid=True)
        written = json.dumps(arguments, allow_nan=False)  # PostgreSQL's JSON has no infinity
    except (ValueError, AssertionError):
        return row | {"result": "This call was not made: its arguments are not a JSON object."}
    # CEL stops reading at a NUL, so a rule would judge other arguments than the tool gets.
    if _NUL.search(written):
        return row | {"result": "This call was not made: its arguments hold a NUL character."}
    return row | {"arguments": arguments, "state": "pending"}
