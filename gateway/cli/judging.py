"""The part of `gatehouse check` that asks the judge."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

from gates.pipeline import Pipeline
from gates.rules.judging import Judged, Unjudged, apply_ruling, question_about
from gates.sample import Sample
from gates.sources import Direction
from gateway.admin.dry_run import DryRun, try_message, try_with_judge
from gateway.cli.common import say_aside
from gateway.common.errors import GatehouseError
from gateway.config.model import Config
from gateway.config.rule_checks import judge_warnings
from gateway.runtime.live_config import Snapshot
from gateway.store.database import FILE_NAME, Store


def tried(config: Config, pipeline: Pipeline, sample: Sample, on: Direction = "message") -> DryRun:
    """No model is called unless a rule with `about` is due."""
    trial = try_message(pipeline, sample, on)
    if not trial.needs_judge:
        return trial
    with _ledger(config) as store:
        trial = anyio.run(try_with_judge, store, config, pipeline, sample, on)
    say_aside(trial.cost)
    return trial


async def judge_texts(config: Config, pipeline: Pipeline, texts: Sequence[Unjudged]) -> list[Judged]:
    """For the parts of a file. It blocks, as a command may."""
    from gateway.admin.judging import ask_judge

    with _ledger(config) as store:
        asked = await ask_judge(store, Snapshot(config, pipeline), [[question_about(each) for each in texts]])
    say_aside(f"Judging cost {asked.total.in_words}.")
    return list(map(apply_ruling, texts, asked.rulings[0]))


def verify_judged_examples(config: Config, pipeline: Pipeline) -> None:
    """Raises `GatehouseError` with each example that the judge gets wrong."""
    for warning in judge_warnings(config):
        say_aside(warning)
    if not any(rule.about and rule.examples for rule in config.gates.rules):
        return
    from gateway.admin.judging import ask_judge, estimate, example_tests

    tests = example_tests(pipeline)
    requests = [[each.question] for each in tests]
    say_aside(estimate(config, requests))
    with _ledger(config) as store:
        asked = anyio.run(ask_judge, store, Snapshot(config, pipeline), requests)
    failures = [test.failure(config, ruling) for test, [ruling] in zip(tests, asked.rulings, strict=True)]
    if any(failures):
        raise GatehouseError("\n".join(filter(None, failures)))


@contextmanager
def _ledger(config: Config) -> Iterator[Store]:
    """Where the cost is counted. Before the daemon's first run there is no database, and `check` makes none."""
    if config.database or (config.data_folder / FILE_NAME).exists():
        with Store(config.data_folder, config.database) as store:
            yield store
    else:
        with TemporaryDirectory(prefix="gatehouse-check-") as folder, Store(Path(folder)) as store:
            yield store
