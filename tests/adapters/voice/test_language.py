import pytest

from adapters.voice.language import most_probable

DOUBTFUL = {"th": 0.5, "zh": 0.3, "en": 0.15, "de": 0.05}


@pytest.mark.parametrize(
    ("allowed", "likely", "language"),
    [((), (), "th"), (("en", "zh"), (), "zh"), ((), ("zh",), "zh"), ((), ("de",), "th"), (("en", "zh"), ("th",), "zh")],
)
def test_the_teams_languages_limit_the_choice_and_the_senders_wins_a_close_one(allowed, likely, language):
    assert most_probable([DOUBTFUL], allowed, likely).language == language


def test_an_accent_in_one_phrase_does_not_decide_the_language():
    phrases = [{"en": english, "ar": 1 - english} for english in (0.7, 0.7, 0.1, 0.7)]

    assert most_probable(phrases, (), ()) == ("en", pytest.approx(0.55))
