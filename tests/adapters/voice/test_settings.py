import pytest
from pydantic import ValidationError

from adapters.voice.settings import VoiceSettings


@pytest.mark.parametrize(
    ("typed", "code"), [("EN", "en"), ("en-GB", "en"), ("zh_TW", "zh"), ("auto", None), ("", None)]
)
def test_a_language_is_taken_as_people_write_it(typed, code):
    assert VoiceSettings(language=typed).language == code


def test_choices_ignore_letter_case():
    assert VoiceSettings(device="CPU", chinese_script="Traditional") == VoiceSettings(
        device="cpu", chinese_script="traditional"
    )


@pytest.mark.parametrize(
    ("settings", "fix"), [({"language": "English"}, 'such as "en"'), ({"vocabulary": ["word"] * 200}, "500 characters")]
)
def test_a_mistake_is_told_with_its_fix(settings, fix):
    with pytest.raises(ValidationError, match=fix):
        VoiceSettings(**settings)
