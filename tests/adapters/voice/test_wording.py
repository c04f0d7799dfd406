import pytest

from adapters.markup.parse import parse
from adapters.voice.wording import MAX_CHARACTERS, for_speech


@pytest.mark.parametrize(
    ("markdown", "words"),
    [
        ("# Plan\n\n- **Call** Ben\n- Run `make`", "Plan.\nCall Ben.\nRun make."),
        ("Try this:\n\n```sh\nrm -r build\n```\n\nDone", "Try this:\nDone."),
        (
            "See https://www.example.com/a/b?c=1, or [the guide](https://example.org/x).",
            "See example.com, or the guide.",
        ),
        ("Totals:\n\n| a | b |\n| - | - |\n| 1 | 2 |", "Totals:"),
        ("Call +1 415 555 0122 on 2026-12-31 at 9.", "Call + 1 4 1 5 5 5 5 0 1 2 2 on 2026-12-31 at 9."),
        ("```\nonly code\n```", ""),
    ],
)
def test_an_answer_reads_like_speech(markdown, words):
    assert for_speech(parse(markdown)) == words


def test_a_long_answer_ends_with_a_whole_sentence():
    words = for_speech(parse("It costs 1.5 euros a day. " * 500))

    assert MAX_CHARACTERS - 30 < len(words) <= MAX_CHARACTERS
    assert words.endswith("a day.")
