"""What a draft of the rules would have done to recent messages, beside what the rules in force do to them."""

import time
from dataclasses import dataclass, replace
from functools import lru_cache
from types import SimpleNamespace
from typing import cast

from adapters.threads import in_thread
from gates.redaction.gate import Finder
from gateway.admin.replay import Replay, Replayed
from gateway.config.model import Config
from gateway.runtime.rules.draft import Draft
from gateway.store.database import Store
from gateway.store.verdicts import Filter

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


async def preview(store: Store, in_force: Config, draft: Draft) -> Preview:
    """Both are replayed: a stored verdict may differ only because the rules have changed since."""
    records = await store.run(lambda tx: tx.verdicts.find(Filter(), limit=MESSAGES))

    def compare() -> Preview:
        # Finding private values is most of the work, and is the same for both.
        detector = cast("Finder", SimpleNamespace(find=lru_cache(32)(draft.pipeline.redaction.detector.find)))
        old = Replay(store, in_force, detector)
        new = Replay(store, draft.config, detector)
        deadline = time.monotonic() + SECONDS
        tried = 0
        uncertain = 0
        changed = list[Replayed]()
        for record in reversed(records):
            if time.monotonic() > deadline:
                return Preview(tried, changed, uncertain, cut_short=True)
            if (before := old.past_admission(record)) and (after := new.past_admission(record)):
                tried = tried + 1
                uncertain = uncertain + bool(after.limits)
                if before.after != after.after:
                    changed.append(replace(after, before=before.after))
        return Preview(tried, changed, uncertain, cut_short=False)

    return await in_thread(compare)
