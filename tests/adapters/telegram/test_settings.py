import pytest
from pydantic import ValidationError

from adapters.telegram.settings import TelegramSettings


def test_a_pasted_token_is_trimmed():
    assert TelegramSettings(token=" 1:abc\r\n").token.get_secret_value() == "1:abc"


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ({"token": "abc"}, "@BotFather"),
        ({"token": "bot1:abc"}, "@BotFather"),
        ({"webhook_secret": ""}, "1 to 256"),
        ({"webhook_secret": "with spaces"}, "1 to 256"),
        ({"api_url": "api.telegram.org"}, "URL"),
    ],
)
def test_a_bad_value_is_refused_with_the_fix(keys, fix):
    with pytest.raises(ValidationError, match=fix):
        TelegramSettings(**({"token": "1:abc"} | keys))
