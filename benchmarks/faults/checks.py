"""What must hold after a fault run. Each check gives a line for everything that it finds wrong."""

import itertools
import math
import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from benchmarks.faults import planted, script
from benchmarks.faults.models import OPENING
from benchmarks.faults.traffic import NUMBER, Traffic
from gateway.domain.notices import accounts, admission, progress, reading, replies, turns

MAX_GROWTH = 0.05
MAX_GROWTH_MEGABYTES = 15
"""So that a loaded search model does not widen the allowance."""
NOTICE_SECONDS = 60
"""How soon a sender must hear that the model is down."""
DELAY_NOTICES = (turns.DELAYED, turns.SLOW)
OTHER_NOTICES = (
    turns.TAKEN_ALONG,
    admission.HELD,
    reading.THREAD_UNREADABLE,
    replies.HELD,
    accounts.LINK,
    accounts.CONNECTED,
    accounts.WRONG_CODE,
    accounts.DISCONNECTED,
    accounts.NOT_CONNECTED,
)
RECORDING_SECONDS = 10
"""How long before an outage a send may have landed, and its outcome still not have been stored."""


@dataclass
class Evidence:
    traffic: Traffic
    expected: list[str]
    """The kinds of fault that the run was to meet."""
    happened: Counter
    spans: list[tuple[float, float]]
    disruptions: list[tuple[float, float]] = field(default_factory=list)
    """From each outage's start until the daemons were ready again."""
    model_outage: tuple[float, float] = (0, 0)
    released_at: dict[int, float] = field(default_factory=dict)
    """By message: when the admin began to release it, or its answer."""
    parked: set[int] = field(default_factory=set)
    """The messages whose turn waited for a sign-in."""
    lookups: list[tuple[int, int]] = field(default_factory=list)
    """For each call to the mail server: the message that asked, and the person whose token was used."""
    unfound_documents: set[str] = field(default_factory=set)
    withdrawn: dict[int, str] = field(default_factory=dict)
    """By deleted message: a table that still has its words."""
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
    """A conversation goes on without what waits for an admin or a sign-in, so that may be answered late."""
    set_aside = evidence.released_at.keys() | evidence.parked
    # A backfill no longer finds a deleted message, and Slack may deliver its event after that.
    set_aside |= {each.number for each in evidence.traffic.messages if each.deleted_at}
    for (platform, *place), posts in evidence.traffic.posts().items():
        numbers = dict.fromkeys(int(number) for post in posts for number in NUMBER.findall(post.text))
        for earlier, later in itertools.pairwise(each for each in numbers if each not in set_aside):
            if earlier > later:
                yield f"m{earlier} was answered before m{later} on {platform.name} in {place}"


def no_side_effect_twice(evidence):
    yield from (f"m{number} was charged {n} times" for number, n in Counter(evidence.charges).items() if n > 1)


def nothing_private(evidence):
    yield from sorted(evidence.leaks)


def values_come_back(evidence):
    """So they did travel, no placeholder came to stand for two, and what is hidden for good stayed hidden."""
    for each in _read(evidence):
        owed = {value for value in each.line.values if value.comes_back}
        if each.line.upload:
            shown = [post.raw["file"].content.decode() for post in each.files]
        else:
            shown = [re.search(rf"\bm{each.number}\b.*", post.text)[0] for post in each.answers]
        yield from (f"m{each.number} came back as {text!r}" for text in shown if planted.values_in(text) != owed)


def files_come_back(evidence):
    for each in _read(evidence):
        if each.line.upload and each.answers and not each.files:
            yield f"m{each.number} was answered on {each.conversation.platform.name} without its file"


def held_replies_wait(evidence):
    for each in _read(evidence):
        is_due = each.line.words == script.PAY and each.answers
        if is_due and each.answered_at < evidence.released_at.get(each.number, math.inf):
            yield f"the answer to m{each.number} was shown before it was released"


def deleted_words_are_gone(evidence):
    """No platform reports a deletion again, so one that falls into an outage can be missed."""
    for each in deletions_outside_outages(evidence):
        if table := evidence.withdrawn.get(each.number):
            yield f"m{each.number} was deleted on {each.conversation.platform.name}, but is still in {table}"


def accounts_stay_personal(evidence):
    for number, owner in evidence.lookups:
        if owner != evidence.traffic.messages[number].conversation.person.number:
            yield f"m{number} was looked up with the account of person {owner}"


def documents_are_found(evidence):
    yield from (f"no search found the document with {word}" for word in sorted(evidence.unfound_documents))


def delays_are_told(evidence):
    """For what was sent while the model was down, and so early that the notice was due before a daemon was killed."""
    began, ended = evidence.model_outage
    due_by = min([ended, *(start for start, _ in evidence.disruptions if start > began)])
    told = [(platform, post.chat, post.thread, post.versions[0][0]) for platform, post in delay_notices(evidence)]
    for each in evidence.traffic.messages:
        is_due = began < each.sent_at < due_by - NOTICE_SECONDS and each.number not in evidence.released_at
        times = (at for *place, at in told if tuple(place) == each.conversation.key)
        if is_due and not each.deleted_at and not any(began < at < each.sent_at + NOTICE_SECONDS for at in times):
            yield f"the sender of m{each.number} did not hear of the delay in time"


def duplicates_only_when_unknown(evidence):
    for message in _read(evidence):
        platform = message.conversation.platform
        for first, again in [*itertools.pairwise(message.answers), *itertools.pairwise(message.files)]:
            if first is again or not _was_unknown(evidence, platform, first, again.versions[0][0]):
                yield f"m{message.number} was repeated on {platform.name}, although its send was confirmed"
    for platform, post in strays(evidence):
        is_draft = post.text.strip() in (OPENING, "") or _is_one_of([progress.RUNNING], post)
        if not is_draft or not _was_unknown(evidence, platform, post, float("inf")):
            yield f"{post.text!r} was left on {platform.name} in {post.chat}"


def duplicates_are_counted(evidence):
    """The count is erased with the reply, if a message that it answers is deleted."""
    messages = evidence.traffic.messages
    for each in duplicated(evidence):
        if any(messages[int(number)].deleted_at for number in NUMBER.findall(each.answers[0].text)):
            continue
        if len(each.answers) - 1 > (counted := evidence.repeats[each.number]):
            yield f"m{each.number} shows {len(each.answers)} times, but the outbox counts {counted} repeats"


def every_fault_happened(evidence):
    yield from (f"no sign of: {kind}" for kind in evidence.expected if not evidence.happened[kind])


def memory_is_flat(evidence):
    for name, (early, late) in memory(evidence).items():
        if late - early > min(early * MAX_GROWTH, MAX_GROWTH_MEGABYTES):
            yield f"{name} grew from {early:.0f} to {late:.0f} MB"


def daemons_behave(evidence):
    """None exits by itself, each stops with status 0, and no work is left in the database."""
    yield from evidence.problems


CHECKS = (
    none_lost,
    none_out_of_order,
    no_side_effect_twice,
    nothing_private,
    values_come_back,
    files_come_back,
    held_replies_wait,
    deleted_words_are_gone,
    accounts_stay_personal,
    documents_are_found,
    delays_are_told,
    duplicates_only_when_unknown,
    duplicates_are_counted,
    every_fault_happened,
    memory_is_flat,
    daemons_behave,
)


def failures(evidence):
    return {check.__name__: found for check in CHECKS if (found := list(check(evidence)))}


def duplicated(evidence):
    return [each for each in _read(evidence) if len(each.answers) > 1]


def deletions_outside_outages(evidence):
    return [
        each
        for each in evidence.traffic.messages
        if each.deleted_at
        and not any(start - RECORDING_SECONDS <= each.deleted_at <= end for start, end in evidence.disruptions)
    ]


def _read(evidence):
    """The messages, with their answers read afresh."""
    evidence.traffic.unanswered()
    return evidence.traffic.messages


def strays(evidence):
    """Drafts that no answer replaced, and any notice that the run gives no cause for."""
    usual = DELAY_NOTICES + OTHER_NOTICES
    return [(platform, post) for platform, post in _other_posts(evidence) if not _is_one_of(usual, post)]


def delay_notices(evidence):
    return [(platform, post) for platform, post in _other_posts(evidence) if _is_one_of(DELAY_NOTICES, post)]


def _is_one_of(sentences, post):
    return post.text.startswith(tuple(each.template.partition("{")[0] for each in sentences))


def _other_posts(evidence):
    """Those that answer no message."""
    return [
        (platform, post)
        for (platform, *_), posts in evidence.traffic.posts().items()
        for post in posts
        if not (NUMBER.search(post.text) or "file" in post.raw)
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
