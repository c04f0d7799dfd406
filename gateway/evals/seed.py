"""Turns stored conversations into cases. It reads only redacted text, and never opens the vault."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import yaml  # type: ignore[import-untyped]

from gateway.inbound.commands import command_in
from gateway.store.calls import Call
from gateway.store.database import Store, Transaction
from gateway.store.read_only import reading
from gateway.store.verdicts import Filter, MessageRecord

HEADING = "# Made from stored conversations. Read each case, and sharpen its graders, before it gates anything.\n"
ACCEPTED_RUBRIC = "The output answers the sender's last message, and agrees in substance with the expected output."
REJECTED_RUBRIC = "The output answers the sender's last message well"


def seed_cases(store: Store, wanted: Filter, *, only_marked: bool, limit: int, turns: int) -> list[dict[str, Any]]:
    """Makes a case for each message whose answer has a thumbs-down, then one for the end of each conversation."""
    cases: list[dict[str, Any]] = []
    with reading(store) as tx:
        marked = tx.feedback.marked(wanted, limit)
        ends = [] if only_marked else tx.feedback.conversation_ends(wanted, limit)
        for message_id in dict.fromkeys([*marked, *ends]):
            if len(cases) < limit and (record := tx.verdicts.get(message_id)) and _text(record):
                cases.append(_case(tx, record, message_id in marked, turns))
    return cases


def as_yaml(cases: Sequence[dict[str, Any]]) -> str:
    return HEADING + str(yaml.safe_dump({"cases": cases}, sort_keys=False, allow_unicode=True, width=120))


def _case(tx: Transaction, last: MessageRecord, is_marked: bool, turns: int) -> dict[str, Any]:
    before = filter(None, map(tx.verdicts.get, tx.feedback.before(last, 4 * turns)))
    earlier = [each for each in takewhile(_keeps_history, before) if each.lead_id and _text(each)]
    records = [*earlier[: turns - 1][::-1], last]
    leads = list(dict.fromkeys(each.lead_id for each in records if each.lead_id))
    tasks = [task for lead in leads for task in tx.tasks.of_chain(lead)]
    turn_ids = sorted({*leads, *(task.message_id for task in tasks if task.message_id)})
    calls = [call for each in turn_ids for call in tx.calls.of_turn(each) if call.tool.startswith("mcp__")]
    own_tasks = [task for task in tasks if task.chain_id == last.lead_id]
    own_ids = sorted({last.id, *(task.message_id for task in own_tasks if task.message_id)})
    replies = (reply for each in own_ids for reply in tx.outbox.replies_to(each, None))
    answer = "\n\n".join(reply.text for reply in replies if reply.call_id is None and reply.kind != "news")

    # A call that was neither started nor asked about went to a made-up tool, or to one that the rules deny.
    made = [call for call in calls if call.started_at or call.asked_at]
    tools = {call.tool: _tool_answer([each for each in made if each.tool == call.tool]) for call in made}
    address = last.address
    inputs: dict[str, Any] = {"channel": address.channel, "chat_id": address.chat_id, "direct": address.direct}
    inputs |= {"paired": True, "redacted": True, "messages": [_message(each) for each in records]}
    case: dict[str, Any] = {
        "name": f"{'thumbs-down' if is_marked else 'message'}-{last.id}",
        "inputs": inputs | ({"tools": tools} if tools else {}),
    }
    if is_marked or not answer:
        rubric = (
            f"{REJECTED_RUBRIC}, without the faults of this answer, which was rejected: {answer}"
            if answer
            else REJECTED_RUBRIC
        )
        return case | {"evaluators": [{"LLMJudge": {"rubric": rubric, "include_input": True}}]}
    return case | {
        "expected_output": answer,
        "evaluators": [
            *({"ToolCalled": name} for name in tools),
            *({"HandedOff": {"to": task.to_agent}} for task in own_tasks if task.kind == "handoff"),
            {"LLMJudge": {"rubric": ACCEPTED_RUBRIC, "include_input": True, "include_expected_output": True}},
        ],
    }


def _tool_answer(calls: Sequence[Call]) -> dict[str, Any]:
    if not (ran := [call for call in calls if call.started_at]):
        return {"approve": False}
    failed = {"failed": True} if all(call.state != "done" for call in ran) else {}
    return {"results": [call.result for call in ran], **failed}


def _keeps_history(record: MessageRecord) -> bool:
    command = record.envelope and command_in(record.envelope.message)
    return not (command and command.name == "new")


def _message(record: MessageRecord) -> dict[str, Any]:
    optional = {"groups": sorted(record.sender.groups), "voice": record.envelope and record.envelope.message.voice}
    message = {"text": _text(record), "user_id": record.sender.id, "time": record.sent_at.isoformat(timespec="seconds")}
    return message | {key: value for key, value in optional.items() if value}


def _text(record: MessageRecord) -> str:
    """The message's text with its quotes and attachments. Empty for a command, which no model answered."""
    envelope = record.envelope
    if envelope is None or command_in(envelope.message):
        return ""
    quoted = ("> " + each.text.replace("\n", "\n> ") for each in envelope.enclosures if each.tag == "quoted")
    attached = (each.text for each in envelope.enclosures if each.tag == "attachment")
    return "\n\n".join(filter(None, [*quoted, envelope.message.text, *attached])).strip()
