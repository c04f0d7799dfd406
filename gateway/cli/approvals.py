"""`gatehouse approvals`."""

from typing import Annotated, Literal

import typer

from gateway.cli.audit import this_admin
from gateway.cli.common import AsJson, ConfigFile, local_time, say, say_json, say_table, transaction
from gateway.cli.views import call_as_json
from gateway.common.errors import ConfigError


def approvals(
    action: Annotated[Literal["list", "approve", "deny"], typer.Argument(case_sensitive=False)] = "list",
    code: Annotated[str, typer.Argument(help="The request's code.")] = "",
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List the tool calls that wait for approval, or approve or deny one."""
    from gateway.admin.actions import decide_call
    from gateway.inbound.approvals import Expiry
    from gateway.outbound.approval_request import shown_call
    from gateway.outbound.tool_arguments import spelled

    if action != "list" and not code:
        raise ConfigError(f"Say which, as in: gatehouse approvals {action} abcde")
    with transaction(config, writing=True) as tx:
        Expiry().run(tx)
        # With real values, since approving a call releases them to the tool.
        waiting = [(call, shown_call(tx, call)) for call in tx.calls.asking()]
        done = ""
        if action != "list":
            done = decide_call(tx, this_admin(), code, "approved" if action == "approve" else "denied")
    if done:
        say(done)
    elif json:
        for call, shown in waiting:
            say_json(call_as_json(call) | {"real_arguments": shown.arguments, "warnings": shown.warnings})
    elif waiting:
        rows: list[tuple[object, ...]] = []
        for call, shown in waiting:
            expires = local_time(call.expires_at) if call.expires_at else ""
            rows.append((call.code, call.message_id, expires, call.tool, spelled(shown.arguments)))
            rows += [("", "", "", "", warning) for warning in shown.warnings]
        say_table(("CODE", "MESSAGE", "EXPIRES", "TOOL", "ARGUMENTS"), rows)
    else:
        say("No call waits for approval.")
