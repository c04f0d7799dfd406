"""The `gatehouse` command."""

import os
import sys

import typer

from gateway.cli import (
    activity,
    approvals,
    backup,
    chat,
    check,
    config,
    cost,
    deliveries,
    erase,
    evals,
    held,
    knowledge,
    log,
    mcp,
    models,
    pair,
    plugin,
    replay,
    rules,
    run,
    sentences,
    setup,
    team,
    tools,
    trace,
    transcribe,
)
from gateway.common.errors import GatehouseError
from gateway.common.logs import describe, first_cause, is_own_error

app = typer.Typer(
    help="Puts a team's agent in chat, behind gates that keep private values from the model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    setup.init,
    setup.doctor,
    run.run,
    chat.chat,
    check.check,
    transcribe.transcribe,
    pair.pair,
    log.log,
    log.explain,
    trace.trace,
    cost.cost,
    held.held,
    replay.replay,
    rules.rules,
    tools.tools,
    approvals.approvals,
    deliveries.deliveries,
    activity.activity,
    team.tasks,
    team.schedules,
    mcp.mcp,
    plugin.plugin,
    config.config,
    sentences.sentences,
    erase.forget,
    erase.key,
    models.models,
    backup.backup,
    backup.restore,
    backup.db,
):
    app.command()(command)
app.add_typer(knowledge.app, name="knowledge")
app.command("eval")(evals.evaluate)
app.command()(evals.eval_seed)


def main() -> None:
    # Pydantic AI would otherwise check for a newer version over the network.
    os.environ.update(PYDANTIC_AI_NO_VERSION_CHECK="1", PYDANTIC_AI_NO_BANNER="1")
    status: int | str | None = 0
    try:
        app()
    except SystemExit as ended:
        status = ended.code
    except UnicodeEncodeError:
        print(
            "gatehouse: an argument or this terminal is not UTF-8. Type it again, or set LANG=C.UTF-8.", file=sys.stderr
        )
        status = 2
    except Exception as error:
        cause = first_cause(error)
        print(f"gatehouse: {_error_message(cause)}", file=sys.stderr)
        status = cause.exit_status if isinstance(cause, GatehouseError) else 1
    # Only a command that has used threads needs more than `sys.exit`, and `--help` should not wait for asyncio.
    threads = sys.modules.get("adapters.threads")
    (threads.exit_process if threads else sys.exit)(status if isinstance(status, int) else int(bool(status)))


def _error_message(error: BaseException) -> str:
    if is_own_error(error):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'a file'}: {error.strerror}. Check the path, its permissions and the free space."
    return f"an unexpected error: {describe(error)}. Please report it."
