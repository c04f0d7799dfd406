"""What must hold after a fault run. Each check gives a line for everything that it finds wrong."""

import itertools
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from benchmarks.faults import planted
from benchmarks.faults.flaky import OPENING
from benchmarks.faults.traffic import NUMBER, Traffic
from gateway.domain.notices import turns

MAX_GROWTH = 0.05
RECORDING_SECONDS = 10
"""How long before an outage a send may have landed, and its outcome still not have been stored."""


@dataclass
class Evidence:
    traffic: Traffic
    expected: list[str]
    """The kinds of fault that the run was to meet."""
    happened: Counter
    spans: list[tuple[float, float]]
    charges: list[int] = field(default_factory=list)
    """The ledger: the message of each side effect."""
    leaks: set[str] = field(default_factory=set)
    searched_bytes: int = 0
    repeats: Counter = field(default_factory=Counter)
    """By message, the possible duplicates that the outbox has counted."""
    memory: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """By daemon, its resident megabytes each second of the phase without kills."""
    problems: list[str] = field(default_factory=list)


def none_lost(evidence):
    """Stricter than the promise: every fault here passes, so a notice of giving up does not count as an answer."""
    for each in evidence.traffic.unanswered():
        yield f"m{each.number} on {each.conversation.platform.name} has no answer in {each.conversation.place}"


def none_out_of_order(evidence):
    for (platform, *place), posts in evidence.traffic.posts().items():
        numbers = dict.fromkeys(int(number) for post in posts for number in NUMBER.findall(post.text))
        for earlier, later in itertools.pairwise(numbers):
            if earlier > later:
                yield f"m{earlier} was answered before m{later} on {platform.name} in {place}"


def no_side_effect_twice(evidence):
    yield from (f"m{number} was charged {n} times" for number, n in Counter(evidence.charges).items() if n > 1)


def nothing_private(evidence):
    yield from sorted(evidence.leaks)


def addresses_come_back(evidence):
    """So the values did travel, and no placeholder came to stand for two."""
    evidence.traffic.unanswered()
    for each in evidence.traffic.messages:
        planted_address = each.answers and "@" in each.text and planted.found_in(each.text.encode())
        if planted_address and not all(f"m{each.number} {each.text}" in post.text for post in each.answers):
            yield f"m{each.number} came back as {each.answers[-1].text!r}"


def duplicates_only_when_unknown(evidence):
    for message in duplicated(evidence):
        platform = message.conversation.platform
        for first, again in itertools.pairwise(message.answers):
            if first is again or not _was_unknown(evidence, platform, first, again.versions[0][0]):
                yield f"m{message.number} was repeated on {platform.name}, although its send was confirmed"
    for platform, post in strays(evidence):
        if post.text.strip() != OPENING or not _was_unknown(evidence, platform, post, float("inf")):
            yield f"{post.text!r} was left on {platform.name} in {post.chat}"


def duplicates_are_counted(evidence):
    for each in duplicated(evidence):
        if len(each.answers) - 1 > (counted := evidence.repeats[each.number]):
            yield f"m{each.number} shows {len(each.answers)} times, but the outbox counts {counted} repeats"


def every_fault_happened(evidence):
    yield from (f"no sign of: {kind}" for kind in evidence.expected if not evidence.happened[kind])


def memory_is_flat(evidence):
    for name, (early, late) in memory(evidence).items():
        if late > early * (1 + MAX_GROWTH):
            yield f"{name} grew from {early:.0f} to {late:.0f} MB"


def daemons_behave(evidence):
    """None exits by itself, each stops with status 0, and no work is left in the database."""
    yield from evidence.problems


CHECKS = (
    none_lost,
    none_out_of_order,
    no_side_effect_twice,
    nothing_private,
    addresses_come_back,
    duplicates_only_when_unknown,
    duplicates_are_counted,
    every_fault_happened,
    memory_is_flat,
    daemons_behave,
)


def failures(evidence):
    return {check.__name__: found for check in CHECKS if (found := list(check(evidence)))}


def duplicated(evidence):
    evidence.traffic.unanswered()
    return [each for each in evidence.traffic.messages if len(each.answers) > 1]


def strays(evidence):
    """Drafts that no answer replaced, and any notice other than that of a delay."""
    return [(platform, post) for platform, post in _other_posts(evidence) if not _is_delay_notice(post)]


def delay_notices(evidence):
    return [(platform, post) for platform, post in _other_posts(evidence) if _is_delay_notice(post)]


def _is_delay_notice(post):
    return post.text.startswith(tuple(each.template.partition("{")[0] for each in (turns.DELAYED, turns.SLOW)))


def _other_posts(evidence):
    """Those that answer no message."""
    return [
        (platform, post)
        for (platform, *_), posts in evidence.traffic.posts().items()
        for post in posts
        if not NUMBER.search(post.text)
    ]


def memory(evidence):
    """The medians of the second and the last fifth of the phase. The first warms a new process up."""
    fifths = {name: (samples, len(samples) // 5) for name, samples in evidence.memory.items()}
    return {
        name: (statistics.median(samples[fifth : 2 * fifth]), statistics.median(samples[-fifth:]))
        for name, (samples, fifth) in fifths.items()
    }


def _was_unknown(evidence, platform, post, repeated_at):
    """By what the run did, not by what the daemon says."""
    posted_at = post.versions[0][0]
    latest = min(repeated_at, posted_at + RECORDING_SECONDS)
    return post.id in platform.unconfirmed or any(
        start <= latest and posted_at <= end + 1 for start, end in evidence.spans
    )
