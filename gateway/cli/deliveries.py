"""`gatehouse deliveries`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gateway.cli.audit import this_admin
from gateway.cli.common import AsJson, ConfigFile, local_time, say, say_json, say_table, transaction
from gateway.common.errors import ConfigError

if TYPE_CHECKING:
    from adapters.message import Address

MAX_LISTED = 1000


def deliveries(
    action: Annotated[Literal["list", "retry", "dismiss"], typer.Argument(case_sensitive=False)] = "list",
    ids: Annotated[list[int] | None, typer.Argument(help="The replies' ids.", min=0, max=2**62)] = None,
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List the replies that could not be delivered, send some again, or dismiss them."""
    from gateway.admin.actions import dismiss_delivery, retry_delivery

    if action != "list" and not ids:
        raise ConfigError(f"Say which, as in: gatehouse deliveries {action} 12")
    act = retry_delivery if action == "retry" else dismiss_delivery
    with transaction(config, writing=action != "list") as tx:
        done = [act(tx, this_admin(), each) for each in dict.fromkeys(ids or ()) if action != "list"]
        failed = tx.outbox.failed(MAX_LISTED)
    if done:
        say("\n".join(done))
    elif json:
        for each in failed:
            keys = ("id", "message_id", "queued_at", "parts_sent", "error", "text")
            say_json({key: getattr(each, key) for key in keys} | {"chat": _chat(each.address)})
    elif failed:
        rows = ((e.id, e.message_id or "", local_time(e.queued_at), _chat(e.address), e.error) for e in failed)
        say_table(("ID", "MESSAGE", "QUEUED", "CHAT", "WHY"), rows)
        say("\nFix the cause; then `gatehouse deliveries retry ID`, or else `gatehouse deliveries dismiss ID`.")
    else:
        say("No delivery has failed.")


def _chat(address: "Address") -> str:
    return f"{address.channel}:{address.chat_id}"
