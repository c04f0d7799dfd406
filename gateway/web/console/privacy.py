"""Evidence for whoever answers for the data: what was hidden, what was released, and the export."""

from datetime import date, timedelta
from typing import Any

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from gateway.admin.export import Format, export
from gateway.common.clock import now
from gateway.store.database import Transaction
from gateway.store.monthly_counts import month_of
from gateway.web.console.forms import number, parameter, span
from gateway.web.console.frame import Frame
from gateway.web.refusal import RefusalError

CHATS_SHOWN = 20
RELEASES_SHOWN = 25
MONTHS_OFFERED = 24
_FORMATS: dict[str, tuple[Format, str]] = {"csv": ("csv", "text/csv"), "jsonl": ("jsonl", "application/jsonl")}


async def privacy(frame: Frame, request: Request) -> Response:
    asked = parameter(request, "month")
    start = number(request, "before")

    def read(tx: Transaction) -> dict[str, Any]:
        counts = tx.monthly_counts
        is_behind = counts.roll_up()
        months = _months_since(counts.first_month())
        month = next((each for each in months if f"{each:%Y-%m}" == asked), months[0])
        ids = counts.releases(RELEASES_SHOWN + 1, start)
        calls = filter(None, map(tx.calls.get, ids[:RELEASES_SHOWN]))
        return {
            "is_behind": is_behind,
            "months": months,
            "month": month,
            "by_type": counts.sums("hidden", "name", month=month),
            "by_source": counts.sums("hidden", "source", month=month),
            "by_chat": counts.sums("hidden", "channel", "chat_id", month=month, limit=CHATS_SHOWN),
            "by_tool": counts.sums("released", "source", "name", month=month),
            "releases": [(each, tx.verdicts.get(each.message_id)) for each in calls],
            "older": ids[RELEASES_SHOWN - 1] if len(ids) > RELEASES_SHOWN else None,
        }

    values = await frame.store.run(read, durable=False)
    return await frame.page(request, "privacy.html", before=start, chats_shown=CHATS_SHOWN, **values)


async def download(frame: Frame, request: Request) -> Response:
    if (chosen := _FORMATS.get(parameter(request, "format").lower() or "csv")) is None:
        raise RefusalError(400, "There is no such format.", "Ask for csv or jsonl.")
    form, media_type = chosen
    since, until = span(request, frame.live.config.timezone)
    if since and until and since >= until:
        raise RefusalError(400, "The last day is before the first.", "Swap them.")
    await frame.store.run(lambda tx: tx.actions.record(request.state.admin, f"Exported the record as {form}"))
    headers = {"Content-Disposition": f'attachment; filename="gatehouse-{now():%Y-%m-%d}.{form}"'}
    return StreamingResponse(export(frame.store, form, since, until), media_type=media_type, headers=headers)


def _months_since(first: date | None) -> list[date]:
    """The newest first."""
    months = [month_of(now())]
    while first and months[-1] > first and len(months) < MONTHS_OFFERED:
        months.append((months[-1] - timedelta(days=1)).replace(day=1))
    return months
