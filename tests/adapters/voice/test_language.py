import pytest

from adapters.voice.language import Choice, Phrase, choose_language

DOUBTFUL = {"th": 0.5, "zh": 0.3, "en": 0.15, "de": 0.05}
ENGLISH = {"th": 0.0, "zh": 0.01, "en": 0.98, "de": 0.01}
GERMAN = {"th": 0.0, "zh": 0.0, "en": 0.1, "de": 0.9}


@pytest.mark.parametrize(
    ("allowed", "likely", "language"),
    [((), (), "th"), (("en", "zh"), (), "zh"), ((), ("zh",), "zh"), ((), ("de",), "th"), (("en", "zh"), ("th",), "zh")],
)
def test_the_teams_languages_limit_the_choice_and_the_senders_wins_a_close_one(allowed, likely, language):
    assert choose_language([Phrase(0, DOUBTFUL)], allowed, likely) == Choice(language)


def test_a_piece_is_cut_only_where_a_phrase_does_not_fit():
    assert choose_language([Phrase(0, ENGLISH), Phrase(5, DOUBTFUL)], ("en", "zh"), ()) == Choice("en")
    assert choose_language([Phrase(0, ENGLISH), Phrase(5, ENGLISH), Phrase(9, GERMAN)], (), ()).switches_at == 9
    assert choose_language([Phrase(0, GERMAN), Phrase(5, ENGLISH)], (), ()).switches_at == 5


def test_an_accent_in_one_phrase_neither_cuts_the_piece_nor_decides_its_language():
    english = [0.6, 0.55, 0.16, 0.6]
    arabic = [0.14, 0.3, 0.84, 0.2]
    phrases = [Phrase(start, {"en": english[start], "ar": arabic[start]}) for start in range(4)]

    assert choose_language(phrases, (), ()) == Choice("en")
    assert choose_language(phrases[1:], (), ("en",)) == Choice("en")
