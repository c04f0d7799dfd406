"""What a draft of the rules would have done to recent traffic, beside what the rules in force do to it."""

import time
from dataclasses import dataclass, replace
from functools import lru_cache
from types import SimpleNamespace
from typing import cast

from adapters.threads import in_thread
from gates.redaction.gate import Finder
from gateway.admin.replay import REWRITTEN, Replay, Replayed, with_unscreened_texts
from gateway.admin.rulings import Rulings
from gateway.config.model import Config
from gateway.runtime.live_config import Snapshot
from gateway.runtime.rules.draft import Draft
from gateway.store.database import Store, Transaction
from gateway.store.verdicts import Filter, MessageRecord

MESSAGES = 500
SECONDS = 10


@dataclass(frozen=True)
class Preview:
    tried: int
    changed: list[Replayed]
    """The newest first."""
    uncertain: int
    """Of those that were tried, how many are stored otherwise than the rules would have seen them."""
    cut_short: bool
    estimate: str = ""
    """What it would cost to ask the judge. Until it is asked, a new or changed rule with `about` matches nothing."""
    cost: str = ""
    """What asking the judge has cost."""


async def preview(store: Store, in_force: Config, draft: Draft, *, judge: bool = False) -> Preview:
    """Both are replayed: a stored verdict may differ only because the rules have changed since."""

    def latest(tx: Transaction) -> list[MessageRecord]:
        return with_unscreened_texts(tx, tx.verdicts.find(Filter(), limit=MESSAGES), (*old_rules, *new_rules))

    def compare() -> Preview:
        # Finding private values is most of the work, and is the same for both unless the draft changes it.
        detector = cast("Finder", SimpleNamespace(find=lru_cache(32)(draft.pipeline.redaction.detector.find)))
        finds_the_same = in_force.gates.redact == draft.config.gates.redact
        old = Replay(store, in_force, detector if finds_the_same else None, rulings)
        new = Replay(store, draft.config, detector, rulings)
        deadline = time.monotonic() + SECONDS
        tried = 0
        uncertain = 0
        changed = list[Replayed]()
        for record in reversed(records):
            if time.monotonic() > deadline:
                return Preview(tried, changed, uncertain, cut_short=True)
            if (before := old.past_admission(record)) and (after := new.past_admission(record)):
                tried += 1
                uncertain += bool(after.limits)
                if difference := _difference(before, after, changed_gates):
                    changed.append(difference)
        return Preview(tried, changed, uncertain, cut_short=False)

    old_rules = in_force.gates.rules
    new_rules = draft.config.gates.rules
    changed_gates = {f"rule:{rule.name}" for rule in old_rules if rule not in new_rules}
    rulings = Rulings(in_force=old_rules, unchanged=[rule for rule in new_rules if rule in old_rules])
    records = await store.run(latest)
    result = await in_thread(compare)
    if not rulings.open:
        return result
    estimate = await in_thread(_estimate, draft.config, rulings)
    if not judge:
        return replace(result, estimate=estimate)
    total = await rulings.ask(store, Snapshot(draft.config, draft.pipeline))
    return replace(await in_thread(compare), cost=f"Judging cost {total.in_words}.")


def _estimate(config: Config, rulings: Rulings) -> str:
    """Imports the models' libraries, so call it from a worker thread."""
    from gateway.admin.judging import estimate

    return estimate(config, rulings.open)


def _difference(before: Replayed, after: Replayed, changed_gates: set[str]) -> Replayed | None:
    after = replace(after, before=before.after)
    if before.after != after.after:
        return after
    if before.texts != after.texts:
        return replace(after, after=f"{after.after}, with other words")
    # The words that such a rule replaced were never stored, so it cannot be tried on them again.
    steps = after.record.decision.steps
    if gate := next((step.gate for step in steps if step.action == "rewrite" and step.gate in changed_gates), None):
        limits = tuple(dict.fromkeys([*after.limits, REWRITTEN]))
        return replace(
            after, before=f"rewritten by {gate}", after=f"{after.after}, perhaps with other words", limits=limits
        )
    return None
