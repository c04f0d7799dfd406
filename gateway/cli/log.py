"""`gatehouse log` and `gatehouse explain`."""

import time
from json import dumps
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gateway.cli.common import (
    AsJson,
    ConfigFile,
    Since,
    existing_store,
    local_time,
    parse_since,
    say,
    say_json,
    transaction,
)
from gateway.cli.views import as_json, call_as_json, say_records, say_steps, state_of
from gateway.common.errors import GatehouseError
from gateway.domain.usage import Total

if TYPE_CHECKING:
    from gateway.store.outbox import Reply

FOLLOW_SECONDS = 0.5
RESULT_SHOWN = 500
MessageId = Annotated[int, typer.Argument(help="From `gatehouse log`.", min=0, max=2**62)]


def log(
    channel: Annotated[str, typer.Option(help="Only this channel.")] = "",
    chat: Annotated[str, typer.Option(help="Only this chat id.")] = "",
    user: Annotated[str, typer.Option(help="Only this sender: an id, or channel:id.")] = "",
    action: Annotated[
        Literal["pass", "rewrite", "hold", "drop"] | None, typer.Option(help="Only this verdict.", case_sensitive=False)
    ] = None,
    gate: Annotated[str, typer.Option(help="Only what this gate held or dropped, such as rule:no-spam.")] = "",
    shadow: Annotated[bool, typer.Option("--shadow", help="Only what a rule in shadow matched.")] = False,
    since: Since = "",
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=100_000, help="How many of the latest.")] = 50,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing verdicts as they come.")] = False,
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List the gates' verdicts."""
    from gateway.store.read_only import reading
    from gateway.store.verdicts import Filter

    channel, user_id = _split_sender(user, channel)
    wanted = Filter(
        channel=channel,
        chat_id=chat.strip(),
        user_id=user_id,
        action=action or "",
        gate=gate.strip(),
        shadowed=shadow,
        since=parse_since(since),
    )
    with existing_store(config) as store:
        after: int | None = None
        while True:
            with reading(store) as tx:
                records = tx.verdicts.find(wanted, limit=limit, after=after)
                unaddressed = tx.channels.unaddressed_today()
            if json:
                for record in records:
                    say_json(as_json(record))
            else:
                say_records(records, headers=after is None)
            if not follow:
                break
            after = records[-1].id if records else after or 0
            time.sleep(0 if len(records) == limit else FOLLOW_SECONDS)
    if unaddressed and not json:
        say(f"\nNot addressed to the bot today, and so only counted: {unaddressed:,}")


def explain(message_id: MessageId, json: AsJson = False, config: ConfigFile = None) -> None:
    """Show one message's way through each gate to its reply."""
    with transaction(config) as tx:
        if (record := tx.verdicts.get(message_id)) is None:
            raise GatehouseError(f"There is no message {message_id}. `gatehouse log` lists those that are kept.")
        replies = tx.outbox.replies_to(record.id, record.turn_id)
        first = record.lead_id or record.id
        calls = tx.calls.of_turn(first)
        made = tx.verdicts.made_in_turns(first)
        used = Total.of(*tx.spending.of_turn(first))
    requests = used.requests
    read = used.input_tokens
    written = used.output_tokens
    tag = record.envelope and record.envelope.render()
    if json:
        turn: dict[str, Any] = {"tag": tag, "requests": requests, "input_tokens": read, "output_tokens": written}
        turn |= {"usd": None if used.usd is None else float(used.usd), "unpriced": used.unpriced}
        turn |= {"verdicts": [*map(as_json, made)]}
        say_json(
            as_json(record) | turn | {"calls": [*map(call_as_json, calls)], "replies": [*map(_reply_json, replies)]}
        )
        return
    address = record.address
    decision = record.decision
    place = ", thread ".join(filter(None, [address.chat_id, address.thread_id]))
    what = {"reply": "Reply {} to", "tool_result": "Tool's result {} for"}.get(record.origin, "Message {} from")
    say(f"{what.format(record.id)} {address.channel}:{record.sender.id} in chat {place}")
    say(f"Sent: {local_time(record.sent_at)}")
    say(f"Verdict: {decision.action}{f' by {decision.gate}: {decision.reason}' if decision.gate else ''}")
    say(f"State: {state_of(record)}\n")
    say_steps(decision.steps)
    heading = "The model read" if record.lead_id else "Stored, and not read by the model"
    if record.origin in ("reply", "tool_result") and record.envelope:
        say(f"\nIts text:\n{record.envelope.message.text}")
    else:
        say(f"\n{heading}:\n{tag}" if tag else "\nNo text was stored.")
    if requests:
        say(f"\nModel requests: {requests}, which read {read:,} tokens and wrote {written:,}. Cost: {used}.")
    for call in calls:
        decided = f"; answered by {call.decided_by}" if call.decided_by else ""
        say(f"\nCall to {call.tool} ({call.state}; {call.reason or 'not decided'}{decided}):")
        say(dumps(call.arguments, ensure_ascii=False))
        say(f"Result: {call.result[:RESULT_SHOWN]}{'…' if len(call.result) > RESULT_SHOWN else ''}")
    for each in made:
        say(f"\nThe rules on {'reply' if each.origin == 'reply' else 'result'} {each.id} ({state_of(each)}):")
        say_steps(each.decision.steps)
    for reply in replies:
        notes = [reply.state, f"parts sent: {reply.parts_sent}"]
        if reply.repeats:
            notes.append(f"possible duplicates: {reply.repeats}")
        if reply.error:
            notes.append(f"last error: {reply.error}")
        say(f"\n{reply.kind.capitalize()} ({'; '.join(notes)}):\n{reply.text}")


def _split_sender(typed: str, channel: str) -> tuple[str, str]:
    """Returns the channel and the id. Ids may hold colons, so a prefix that contradicts --channel is part of the id."""
    first, colon, rest = typed.strip().partition(":")
    channel = channel.strip().lower()
    return (first.lower(), rest.strip()) if colon and channel in ("", first.lower()) else (channel, typed.strip())


def _reply_json(reply: "Reply") -> dict[str, Any]:
    return {
        key: getattr(reply, key) for key in ("kind", "text", "state", "parts_sent", "repeats", "error", "queued_at")
    }
