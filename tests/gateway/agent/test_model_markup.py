import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.agent.model_markup import draft_without_markup, without_markup

ANSWER = "We shut at six."
MARKED_UP = [
    f"<think>mulling it over</think>\n\n{ANSWER}",
    f"<thinking>mulling</thinking>{ANSWER}",
    f"[THINK]mulling[/THINK]{ANSWER}",
    f"◁think▷mulling◁/think▷{ANSWER}",
    f"<|channel|>analysis<|message|>mulling<|end|><|start|>assistant<|channel|>final<|message|>{ANSWER}<|return|>",
    f"{ANSWER}<|im_end|>",
    f"{ANSWER}<｜end▁of▁sentence｜>",
    f"{ANSWER}<end_of_turn>",
    f'{ANSWER}\n<tool_call>{{"name": "mulling"}}</tool_call>',
    f"{ANSWER} <think>mulling, never closed",
    f'<channel source="slack" user="bot">\n{ANSWER}\n</channel>',
]


@pytest.mark.parametrize("text", [*MARKED_UP, f"mulling it over</think>{ANSWER}", f"so:\n```py\nx</think>{ANSWER}"])
def test_only_the_answer_is_left(text):
    assert without_markup(text) == ANSWER


@pytest.mark.parametrize("text", MARKED_UP)
def test_no_draft_shows_the_reasoning(text):
    assert not any("mull" in draft_without_markup(text[:end]) for end in range(len(text) + 1))


@pytest.mark.parametrize(
    "text",
    [
        "Reasoning ends with `</think>` and starts with `<think>`.",
        "Like so:\n```\n<think>why</think>\n<|im_end|>\n```\nDone.",
        "a < b, <b>bold</b>, <s>gone</s> and [EMAIL_ADDRESS_1]",
        "Have it put its steps between <thinking> and </thinking>, and then answer.",
        "An RSS feed has a <channel> element.",
    ],
)
def test_code_and_ordinary_text_are_left_alone(text):
    assert without_markup(text) == text


@given(st.lists(st.sampled_from(["<think>", "</think>", "<|im_end|>", "<tool_call>", "word", "\n"])).map("".join))
def test_no_tag_survives_in_any_order(text):
    assert "<" not in without_markup(text)


def test_a_fence_that_reasoning_leaves_open_does_not_swallow_an_answer_with_code():
    answer = "Here:\n```py\nx = 1\n```"
    assert without_markup(f"<think>Try:\n```py\nx\n</think>{answer}") == answer
