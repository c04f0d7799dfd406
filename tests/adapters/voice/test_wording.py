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
        ("Call +1 415 555 0122 on 2026-12-31 at 9.", "Call + 1 4 1 5 5 5 5 0 1 2 2 on December 31, 2026 at 9."),
        ("⚠️ It is on ~~Tuesday~~ Wednesday. 🎉👩‍💻", "It is on Wednesday."),
        ("- [x] Open Settings → Sharing\n- [ ] Set 20 °C", "Open Settings, Sharing.\nSet 20 °C."),
        (
            "It is $1,240.50, £1 or €2 million, not $1.5M.",
            "It is 1,240.50 dollars, 1 pound or 2 million euros, not $1.5M.",
        ),
        ("Part 2026-13-45 is in 2026-12-31-notes.", "Part 2026-13-45 is in 2026-12-31-notes."),
        ("```\nonly code\n```", ""),
    ],
)
def test_an_answer_reads_like_speech(markdown, words):
    assert for_speech(parse(markdown), "en") == words


@pytest.mark.parametrize(("language", "words"), [("de-AT", "15. Januar 2027: 5 €."), ("xx", "2027-01-15: 5 €.")])
def test_dates_and_prices_follow_the_language(language, words):
    assert for_speech(parse("2027-01-15: €5"), language) == words


def test_a_long_answer_ends_with_a_whole_sentence():
    words = for_speech(parse("It costs 1.5 euros a day. " * 500), "en")

    assert MAX_CHARACTERS - 30 < len(words) <= MAX_CHARACTERS
    assert words.endswith("a day.")
