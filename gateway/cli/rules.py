"""`gatehouse rules`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli.audit import this_admin
from gateway.cli.common import (
    AsJson,
    ConfigFile,
    configuration,
    existing_store,
    local_time,
    say,
    say_aside,
    say_json,
    say_table,
)
from gateway.cli.replay import Judging, say_changes
from gateway.common.errors import ConfigError

if TYPE_CHECKING:
    from gateway.admin.rules.book import Rulebook


class Action(StrEnum):
    SHOW = "show"
    HISTORY = "history"
    PREVIEW = "preview"
    SAVE = "save"
    RESTORE = "restore"
    UNDO = "undo"


def rules(
    action: Annotated[Action, typer.Argument(case_sensitive=False)] = Action.SHOW,
    what: Annotated[str, typer.Argument(help="A file of rules to preview or save; a version to show or restore.")] = "",
    judge: Judging = False,
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Show the rules or their history, try or save new ones, or go back to earlier ones."""
    import anyio

    from gateway.admin.rules.book import Rulebook
    from gateway.runtime.gates import build_pipeline

    if action in (Action.PREVIEW, Action.SAVE) and not what:
        raise ConfigError(f"Name a file that holds only rules, as in: gatehouse rules {action} rules.toml")
    if (action == Action.RESTORE or (action == Action.SHOW and what)) and not (what.isdecimal() and len(what) < 10):
        raise ConfigError(f"Give a number from `gatehouse rules history`, as in: gatehouse rules {action} 3")
    if action in (Action.HISTORY, Action.UNDO) and what:
        raise ConfigError(
            f"`gatehouse rules {action}` takes no argument. To go to a version: gatehouse rules restore 3"
        )
    settings = configuration(config)
    with existing_store(config) as store:
        book = Rulebook(store, settings, build_pipeline(settings))
        if action == Action.HISTORY:
            anyio.run(_history, book, json)
        elif action == Action.PREVIEW:
            anyio.run(_preview, book, _read(what), json, judge)
        elif action == Action.SHOW:
            say((anyio.run(book.version, int(what)).text if what else anyio.run(book.saved)).removesuffix("\n"))
        else:
            anyio.run(_change, book, action, _read(what) if action == Action.SAVE else what)


def _read(name: str) -> str:
    from gateway.config.files import bounded_text

    return bounded_text(Path(name))


async def _history(book: "Rulebook", json: bool) -> None:
    from dataclasses import asdict

    versions = await book.history()
    if json:
        for each in versions:
            say_json(asdict(each))
    else:
        rows = [
            (
                each.number,
                local_time(each.made_at),
                each.author,
                f"set aside: {each.change}" if each.aside else each.change,
            )
            for each in versions
        ]
        say_table(("VERSION", "WHEN", "BY", "CHANGE"), rows)


async def _preview(book: "Rulebook", typed: str, json: bool, judge: bool) -> None:
    from gateway.admin.rules.preview import preview
    from gateway.config.rule_checks import judge_warnings

    saved = (await book.check(await book.saved())).config
    draft = await book.check(typed)
    for warning in judge_warnings(draft.config):
        say_aside(warning)
    result = await preview(book.store, saved, draft)
    if result.estimate:
        say_aside(result.estimate if judge else f"{result.estimate} Add --judge to ask; until then it matches nothing.")
    if result.estimate and judge:
        result = await preview(book.store, saved, draft, judge=True)
        say_aside(result.cost)
    say_changes(result.changed[::-1], json=json)
    if not json:
        say(f"{len(result.changed):,} of the latest {result.tried:,} messages would fare differently.")
        if result.uncertain:
            say(f"Stored text is redacted, so {result.uncertain:,} are not certain (marked ? where they changed).")


async def _change(book: "Rulebook", action: Action, what: str) -> None:
    from gateway.config.rule_checks import judge_warnings

    author = this_admin()
    base = await book.saved()
    if action == Action.SAVE:
        version = await book.save(what, base, author)
    else:
        version = await (book.restore(int(what), base, author) if action == Action.RESTORE else book.undo(base, author))
    if version.text == base:
        say("The rules are these already, so nothing has changed.")
    else:
        say(f"Saved as version {version.number}: {version.change}. A running daemon applies it within about a second.")
        for warning in judge_warnings((await book.check(version.text)).config):
            say_aside(warning)
