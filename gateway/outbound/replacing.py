"""Changes a message that the chat already shows: a draft into its answer, or an open request into a closed one."""

from dataclasses import replace

from adapters.adapter import Adapter, Delivered, Outcome, Outgoing
from adapters.markup.links import disarm_links, has_links
from gateway.outbound.attempts import guarded, is_final


async def finish_draft(adapter: Adapter, draft_id: str, outgoing: Outgoing) -> Outcome | None:
    """Makes the draft into a reply's first part. Returns None if the part has to be posted afresh instead."""
    outcome = await guarded(adapter.end_stream(draft_id, outgoing)) if adapter.capabilities.streams else None
    would_preview = adapter.capabilities.previews == "off_except_in_edits" and has_links(outgoing.part)
    if outcome is None and not would_preview:
        outcome = await guarded(adapter.replace(draft_id, outgoing))
    return outcome if outcome and not is_final(outcome) else None


async def close_request(adapter: Adapter, message_id: str, outgoing: Outgoing) -> Outcome | None:
    """Returns the failure, if it is worth another try."""
    if adapter.capabilities.previews != "off":
        outgoing = replace(outgoing, part=disarm_links(outgoing.part))
    outcome = await guarded(adapter.replace(message_id, outgoing))
    return None if isinstance(outcome, Delivered) or is_final(outcome) else outcome
