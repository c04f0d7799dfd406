"""`gatehouse replay`."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.cli.common import (
    AsJson,
    ConfigFile,
    Since,
    configuration,
    existing_store,
    parse_since,
    say,
    say_json,
    say_table,
)
from gateway.cli.views import excerpt

if TYPE_CHECKING:
    from gateway.admin.replay import Replayed


def replay(
    candidate: Annotated[Path, typer.Argument(help="The configuration to try.")],
    since: Since = "",
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List the stored verdicts that a candidate configuration would change."""
    from gateway.admin.replay import Replay
    from gateway.store.verdicts import Filter

    total = 0
    limits: Counter[str] = Counter()

    def changes(results: Iterable["Replayed"]) -> Iterable["Replayed"]:
        nonlocal total
        for each in results:
            total += 1
            limits.update(each.limits)
            if each.before != each.after:
                yield each

    with existing_store(config) as store:
        results = Replay(store, configuration(candidate)).over(Filter(since=parse_since(since)))
        changed = say_changes(changes(results), json=json)
    if json:
        return
    say(f"{changed:,} of {total:,} verdicts would change.")
    if limits:
        say("Stored text is redacted, so some results (marked ? where they changed) are not certain:")
    for limit, count in limits.most_common():
        say(f"  {count:,}: {limit}")


def say_changes(changes: Iterable["Replayed"], *, json: bool) -> int:
    """Returns the number of rows in the table."""
    rows = []
    for each in changes:
        if json:
            say_json({"id": each.record.id, "before": each.before, "after": each.after, "limits": each.limits})
        else:
            after = f"{each.after} ?" if each.limits else each.after
            rows.append((each.record.id, each.before, after, excerpt(each.record)))
    if rows:
        say_table(("ID", "WAS", "WOULD BE", "TEXT"), rows)
        say()
    return len(rows)
