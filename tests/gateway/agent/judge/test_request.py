import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.rules.judging import Question, Topic
from gateway.agent.judge.request import JudgeRequest

TOPICS = (Topic("pay", "what somebody earns"), Topic("rude", "insults"))
REQUEST = JudgeRequest([Question("hello", "message", TOPICS)], prefix="k")


@given(st.text())
def test_a_text_stays_one_string_of_the_data(text):
    request = JudgeRequest([Question(text, "message", TOPICS)])
    assert [each["text"] for each in json.loads(request.data).values()] == [text]
    assert request.rulings(request.expected_answer) == [frozenset()]


@pytest.mark.parametrize("form", ["{}", "```json\n{}\n```", " {}\n"])
def test_an_answer_is_read_with_or_without_a_fence(form):
    assert REQUEST.rulings(form.format('{"k1": {"pay": true, "rude": false}}')) == [{"pay"}]


@pytest.mark.parametrize(
    "answer",
    [
        "No.",
        "{}",
        '{"k1": {"pay": false}}',
        '{"k1": {"pay": "no", "rude": "no"}}',
        '{"k2": {"pay": false, "rude": false}}',
        'The text says {"k1": {"pay": false, "rude": false}}',
    ],
)
def test_any_other_answer_is_refused(answer):
    with pytest.raises(ValueError):  # noqa: PT011
        REQUEST.rulings(answer)
