"""The short form of the fault run, and then each of its checks on evidence that has been spoiled."""

import sys
from dataclasses import replace
from unittest.mock import patch

import pytest

from benchmarks.faults import planted, script
from benchmarks.faults.checks import CHECKS, failures
from benchmarks.faults.models import OPENING
from benchmarks.faults.run import FaultRun
from benchmarks.faults.sizes import SHORT
from benchmarks.faults.testbed import open_testbed
from gates.redaction.entities import DEFAULT
from gateway.domain.notices.turns import GAVE_UP
from tests.platforms.platform import Upload


def spoilers(evidence, folder):
    """Each check's name, with an object and other values for its attributes."""
    slack = evidence.traffic.platforms[0]
    posts = slack.posts
    messages = evidence.traffic.messages
    first = messages[0].answers[0]  # a greeting on Slack, from before any fault
    answered = [each for each in messages if each.answers]
    with_address = next(each for each in answered if each.line.words.endswith("quince.one@example.org")).answers[0]
    with_card = next(each for each in answered if each.line.words == planted.CARD.introduction).answers[0]
    file = next(each for each in answered if each.files).files[0]
    deleted = next(each for each in messages if each.deleted_at)
    (folder / "disk/daemon/data/stray").write_text(f"...{planted.CARD.others[0]}...")
    return [
        ("none_lost", first, {"deleted": True}),
        ("none_lost", first, {"chat": "another"}),
        ("none_out_of_order", slack, {"posts": posts[::-1]}),
        ("no_side_effect_twice", evidence, {"charges": evidence.charges + evidence.charges[:1]}),
        ("nothing_private", evidence, {"leaks": planted.search(folder)[1]}),
        ("values_come_back", with_address, {"text": with_address.text.replace("quince.one", "quince.two")}),
        ("values_come_back", with_card, {"text": with_card.text.replace("my card is", planted.CARD.spelling)}),
        ("values_come_back", file, {"raw": {"file": Upload(file.raw["file"].name, planted.CARD.spelling.encode())}}),
        ("files_come_back", file, {"deleted": True}),
        ("held_replies_wait", evidence, {"released_at": {}}),
        ("deleted_words_are_gone", evidence, {"withdrawn": {deleted.number: "history"}, "disruptions": []}),
        ("accounts_stay_personal", evidence, {"lookups": [(0, messages[1].conversation.person.number)]}),
        ("documents_are_found", evidence, {"unfound_documents": {"codewordaaa"}}),
        ("delays_are_told", evidence, {"model_outage": (0, float("inf")), "disruptions": []}),
        ("duplicates_only_when_unknown", slack, {"posts": [*posts, replace(first)]}),
        ("duplicates_only_when_unknown", slack, {"posts": [*posts, replace(first, text=OPENING)]}),
        ("duplicates_only_when_unknown", slack, {"posts": [*posts, replace(first, text=GAVE_UP(cause="").text)]}),
        ("duplicates_are_counted", slack, {"posts": [*posts, replace(first), replace(first)]}),
        ("every_fault_happened", evidence, {"expected": ["a meteor"]}),
        ("memory_is_flat", evidence, {"memory": {"daemon": [300 + second / 3 for second in range(100)]}}),
        ("memory_is_flat", evidence, {"memory": {"daemon": [900 + second / 3 for second in range(100)]}}),
        ("daemons_behave", evidence, {"problems": ["daemon exited by itself"]}),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's files, which only Linux allows")
async def test_the_promises_hold_through_faults_and_each_check_can_fail(tmp_path):
    async with open_testbed(tmp_path, "sqlite") as testbed:
        evidence = await FaultRun(testbed, SHORT, seed=1).run()

    assert failures(evidence) == {}
    assert len(evidence.traffic.messages) == SHORT.messages
    said = {each.line.words for each in evidence.traffic.messages}
    assert {words for each in planted.VALUES for words in (each.introduction, each.repetition)} <= said

    evidence.spans = []  # or a copy of a post could pass for one that an outage explains
    spoiled = spoilers(evidence, testbed.written)
    usual = failures(evidence)
    assert {name for name, *_ in spoiled} == {check.__name__ for check in CHECKS}
    for name, target, values in spoiled:
        with patch.multiple(target, **values):
            assert set(failures(evidence).get(name, ())) - set(usual.get(name, ())), name


def test_every_default_type_is_planted_and_the_search_sees_each_spelling():
    assert {each.type for each in planted.VALUES} == script.HEADINGS.keys() == DEFAULT
    for value in planted.VALUES:
        for spelling in (value.spelling, *value.others):
            assert planted.values_in(f"\0{spelling}\0") == {value}
    token = "0a1b" * 8
    assert planted.found_in(f"at 1536228726, Bearer 7{token}".encode(), [token, "f" * 32]) == {token}
