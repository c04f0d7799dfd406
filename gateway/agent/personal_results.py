"""Keeps what a person's own account gave one request in a group from the other turns there.

Its owner agreed to an answer, and has not seen the results, which may hold far more: a whole inbox, for one date.
"""

from collections.abc import Sequence

from gateway.agent.context import TurnContext
from gateway.agent.history import without_results
from gateway.domain.kept_file import FileEntry
from gateway.store.database import Transaction

NOT_KEPT = "(Not kept, because this turn used a person's own account. If it is needed again, make a new call.)"


def for_the_history(tx: Transaction, context: TurnContext, messages: str) -> str:
    """All of the turn's results go, since a subtask's or a query's may repeat the account's."""
    if _may_apply(context) and any(_used_an_account(tx, each) for each in _work_of(tx, context)):
        return without_results(messages, NOT_KEPT)
    return messages


def readable_files(tx: Transaction, context: TurnContext, files: Sequence[FileEntry]) -> Sequence[FileEntry]:
    """Without those that tools brought to another request which used a person's own account."""
    if not _may_apply(context):
        return files
    others = {each.message_id for each in files if each.call_id} - _work_of(tx, context)
    personal = {each for each in others if _used_an_account(tx, each)}
    return [each for each in files if not (each.call_id and each.message_id in personal)]


def _may_apply(context: TurnContext) -> bool:
    return not context.address.direct and bool(context.config.mcp.personal_servers)


def _work_of(tx: Transaction, context: TurnContext) -> set[int]:
    """The first messages of all the turns that came of the same request, through handoffs and subtasks."""
    passed_on = (task.message_id for task in tx.tasks.of_chain(context.chain) if task.message_id)
    return {context.chain, context.first.id, *passed_on}


def _used_an_account(tx: Transaction, message_id: int) -> bool:
    calls = tx.calls.of_turn(message_id)
    return any(each.disclosure and each.disclosure.shares_result and each.state != "denied" for each in calls)
