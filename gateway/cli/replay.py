"""`gatehouse replay`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.common import (
    AsJson,
    ConfigFile,
    Since,
    configuration,
    existing_store,
    moment,
    say,
    say_json,
    say_table,
)
from gateway.cli.views import excerpt


def replay(
    candidate: Annotated[Path, typer.Argument(help="The configuration to try.")],
    since: Since = "",
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List the stored verdicts that a candidate configuration would change."""
    from gateway.replay import Replay
    from gateway.store.verdicts import Filter

    total, rows = 0, []
    limits: Counter[str] = Counter()
    with existing_store(config) as store:
        for each in Replay(store, configuration(candidate)).over(Filter(since=moment(since))):
            total += 1
            limits.update(each.limits)
            if each.before == each.after:
                continue
            if json:
                say_json({"id": each.record.id, "before": each.before, "after": each.after, "limits": each.limits})
            else:
                rows.append((each.record.id, each.before, each.after + " ?" * bool(each.limits), excerpt(each.record)))
    if json:
        return
    if rows:
        say_table(("ID", "WAS", "WOULD BE", "TEXT"), rows)
        say()
    say(f"{len(rows):,} of {total:,} verdicts would change.")
    if limits:
        say("Stored text is redacted, so some results (marked ? where they changed) are not certain:")
    for limit, count in limits.most_common():
        say(f"  {count:,}: {limit}")
