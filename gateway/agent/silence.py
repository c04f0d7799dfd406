"""Keeping quiet in a group: talk between colleagues is only noted, and the model may leave a follow-up unanswered."""

from gateway.agent.context import TurnContext
from gateway.agent.tools.built_in import NoArguments, built_in
from gateway.agent.tools.tool import Tool, Toolset
from gateway.agent.turn import Answer, Result, Turn, TurnRunner
from gateway.domain.addressing import expects_answer, is_for_a_colleague
from gateway.store.database import Transaction
from gateway.store.history import plain_exchange

STAY_SILENT = "stay_silent"
SILENCE = "(No answer was posted.)"
"""Stands in the history for the missing answer, since providers reject a blank one."""
_TOOL = built_in(
    STAY_SILENT,
    "Posts nothing. Call it when the message is talk between people, or needs no answer from you.",
    NoArguments,
    lambda *_: "Nothing will be posted.",
)


def may_stay_silent(context: TurnContext) -> bool:
    if context.delegated or context.is_a2a_task or context.owes_work_to:
        return False
    return not any(expects_answer(item.original) for item in context.entries)


class SilenceTools(Toolset):
    def tools_for(self, context: TurnContext) -> list[Tool]:
        return [_TOOL] if may_stay_silent(context) else []


class Overhearing(TurnRunner):
    """Takes the messages that are meant for a colleague. They go into the history, and no model is asked."""

    needs_slot = False
    restartable = False

    def runs(self, context: TurnContext) -> bool:
        return not context.delegated and all(is_for_a_colleague(item.original) for item in context.entries)

    def prepare(self, tx: Transaction, turn: Turn) -> None:
        """There is nothing to read."""

    async def answer(self, turn: Turn) -> Result:
        heard = "\n".join(item.envelope.render() for item in turn.entries if item.envelope)
        return Answer(text="", work="", messages=plain_exchange(heard, SILENCE), called=False)
