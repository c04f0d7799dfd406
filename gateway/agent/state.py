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
from gateway.agent.cost.ledger import record_usage
from gateway.agent.history import Past, storable, without_tools
from gateway.agent.kept_files import with_pictures
from gateway.agent.person import Profiles
from gateway.agent.silence import SILENCE, may_stay_silent
from gateway.agent.team.handoff import Handoff, split_block
from gateway.agent.tools.visible import SEARCH
from gateway.agent.turn import Turn
from gateway.common.errors import AbandonedError
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Transaction
from gateway.store.progress import Checkpoint

MAX_CALLS_IN_A_STEP = 50
LEFT_OUT = "(This result has been left out, to make room.)"
_NUL = re.compile(r"(?<!\\)(?>\\\\)*+\\u0000")


@dataclass
class TurnState:
    """What the agent loop holds between the steps of one turn."""

    live: LiveConfig
    turn: Turn
    past: Past
    profiles: Profiles = field(default_factory=dict)
    messages: list[ModelMessage] = field(default_factory=list)
    said: int = 0
    """How many of the messages have had their text sent to the chat."""
    reported: frozenset[int] = frozenset()
    """Earlier turns, by their first message, whose calls the prompt tells of."""
    handoff: Handoff | None = None
    stalled: bool = False
    """The agent has stopped with its handoff missing or garbled."""
    reminders_sent: int = 0
    stop_hook_runs: int = 0
    """How often a Stop hook has made the turn go on."""

    @property
    def context(self) -> TurnContext:
        """Under the configuration as it is now."""
        return self.turn.context(self.live.config)

    @property
    def request_messages(self) -> list[ModelMessage]:
        messages = [*self.past.messages(), *with_pictures(self.messages, list(self.turn.pictures.values()))]
        return messages if self.context.has_tools else without_tools(messages)

    @property
    def unsent_text(self) -> str:
        return self.text(self.said)

    def text(self, start: int = 0) -> str:
        """What the model has written, without any handoff block."""
        texts = [each.text or "" for each in self.messages[start:] if isinstance(each, ModelResponse)]
        spoken = [each for each in texts if each.strip() != SILENCE]
        if any(spoken) or may_stay_silent(self.context):
            texts = spoken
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

    def leave_out_results(self) -> bool:
        """Blanks the oldest long results of this turn, when it does not fit even alone. False if there are none."""
        for index, message in enumerate(self.messages):
            if isinstance(message, ModelRequest):
                parts = [_left_out(part) for part in message.parts]
                if parts != list(message.parts):
                    self.messages[index] = replace(message, parts=parts)
                    return True
        return False

    def save_step(self, wanted: Sequence[ToolCallPart], tx: Transaction) -> None:
        """Stores the messages so far and the calls that the last one wants, before any of those runs."""
        turn = self.turn
        first = turn.entries[0]
        if not tx.inbox.has_all(turn.ids):
            raise AbandonedError
        tx.progress.save(turn.ids, Checkpoint(messages=storable(self.messages), said=self.said))
        record_usage(tx, self.live.config, turn, kept=True)
        rows = [_call_row(position, part) for position, part in enumerate(wanted)]
        tx.calls.add(first.conversation_id, first.id, len(self.messages), rows)


def _left_out(part: ModelRequestPart) -> ModelRequestPart:
    if type(part) is ToolReturnPart and len(str(part.content)) > 10 * len(LEFT_OUT):
        return ToolReturnPart(part.tool_name, LEFT_OUT, part.tool_call_id, outcome=part.outcome)
    return part


def _call_row(position: int, part: ToolCallPart) -> dict[str, Any]:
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
