"""`gatehouse replay`."""

from collections import Counter, deque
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
    say_aside,
    say_json,
    say_table,
)
from gateway.cli.views import excerpt

if TYPE_CHECKING:
    from gateway.admin.replay import Replayed
    from gateway.admin.rulings import Rulings
    from gateway.config.model import Config

Judging = Annotated[bool, typer.Option("--judge", help="Ask the judge about rules with `about`. That may cost money.")]


def replay(
    candidate: Annotated[Path, typer.Argument(help="The configuration to try.")],
    since: Since = "",
    judge: Judging = False,
    json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List the stored verdicts that a candidate configuration would change."""
    import anyio

    from gateway.admin.replay import Replay
    from gateway.admin.rulings import Rulings
    from gateway.runtime.live_config import Snapshot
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

    def replayed() -> Iterable["Replayed"]:
        detector = snapshot.pipeline.redaction.detector
        return Replay(store, snapshot.config, detector, rulings).over(Filter(since=parse_since(since)))

    snapshot = Snapshot.of(configuration(candidate))
    in_force = configuration(config).gates.rules
    rulings = Rulings(in_force, unchanged=[rule for rule in snapshot.config.gates.rules if rule in in_force])
    with existing_store(config) as store:
        if judge:
            deque(replayed(), maxlen=0)  # only to learn what must be asked
        if rulings.open:
            say_aside(_estimate(snapshot.config, rulings))
            say_aside(f"Judging cost {anyio.run(rulings.ask, store, snapshot).in_words}.")
        changed = say_changes(changes(replayed()), json=json)
    if rulings.open and not judge:
        say_aside(f"{_estimate(snapshot.config, rulings)} Add --judge to ask.")
    if json:
        return
    say(f"{changed:,} of {total:,} verdicts would change.")
    if limits:
        say("Stored text is redacted, so some results (marked ? where they changed) are not certain:")
    for limit, count in limits.most_common():
        say(f"  {count:,}: {limit}")


def _estimate(config: "Config", rulings: "Rulings") -> str:
    from gateway.admin.judging import estimate

    return estimate(config, rulings.open)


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
