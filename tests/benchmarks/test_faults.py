"""The short form of the fault run, and then each of its checks on evidence that has been spoiled."""

import sys
from dataclasses import replace
from unittest.mock import patch

import pytest

from benchmarks.faults import planted
from benchmarks.faults.checks import CHECKS, failures
from benchmarks.faults.flaky import OPENING
from benchmarks.faults.run import SHORT, FaultRun
from benchmarks.faults.testbed import open_testbed
from gateway.domain.notices.turns import GAVE_UP


def spoilers(evidence, folder):
    """Each check's name, with an object and other values for its attributes."""
    slack = evidence.traffic.platforms[0]
    posts = evidence.traffic.platforms[0].posts
    mine = [each for each in evidence.traffic.messages if each.conversation.platform is slack]
    first = next(each for each in mine if each.answers[0].id not in slack.unconfirmed).answers[0]
    with_address = next(each for each in evidence.traffic.messages if "@" in each.text).answers[0]
    (folder / "disk/daemon/data/stray").write_text(f"...{planted.CARD.replace(' ', '')}...")
    return [
        ("none_lost", first, {"deleted": True}),
        ("none_lost", first, {"chat": "another"}),
        ("none_out_of_order", slack, {"posts": posts[::-1]}),
        ("no_side_effect_twice", evidence, {"charges": evidence.charges + evidence.charges[:1]}),
        ("nothing_private", evidence, {"leaks": planted.search(folder)[1]}),
        ("addresses_come_back", with_address, {"text": with_address.text.replace("quince.", "quince.1")}),
        ("duplicates_only_when_unknown", slack, {"posts": [*posts, replace(first)]}),
        ("duplicates_only_when_unknown", slack, {"posts": [*posts, replace(first, text=OPENING)]}),
        ("duplicates_only_when_unknown", slack, {"posts": [*posts, replace(first, text=GAVE_UP(cause="").text)]}),
        ("duplicates_are_counted", slack, {"posts": [*posts, replace(first), replace(first)]}),
        ("every_fault_happened", evidence, {"expected": ["a meteor"]}),
        ("memory_is_flat", evidence, {"memory": {"daemon": [300 + second / 3 for second in range(100)]}}),
        ("daemons_behave", evidence, {"problems": ["daemon exited by itself"]}),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's files, which only Linux allows")
async def test_the_promises_hold_through_faults_and_each_check_can_fail(tmp_path):
    async with open_testbed(tmp_path, "sqlite") as testbed:
        evidence = await FaultRun(testbed, SHORT, seed=1).run()

    assert failures(evidence) == {}
    assert len(evidence.traffic.messages) == SHORT.messages

    evidence.spans = []  # or a copy of a post could pass for one that an outage explains
    spoiled = spoilers(evidence, tmp_path)
    usual = failures(evidence)
    assert {name for name, *_ in spoiled} == {check.__name__ for check in CHECKS}
    for name, target, values in spoiled:
        with patch.multiple(target, **values):
            assert set(failures(evidence).get(name, ())) - set(usual.get(name, ())), name
