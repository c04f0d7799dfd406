import pytest
from pydantic import ValidationError

from adapters.sms.settings import SmsSettings
from tests.platforms.sms import NUMBER


@pytest.mark.parametrize(
    ("key", "value", "fix"),
    [
        ("auth_token", " ", "copy it again"),
        ("account_sid", "SK123", "start with AC"),
        ("from_number", 15005550006, "quotes"),
    ],
)
def test_bad_settings_name_their_fix(key, value, fix):
    with pytest.raises(ValidationError, match=fix):
        SmsSettings(**{"account_sid": "AC1", "auth_token": "t", "from_number": NUMBER, key: value})


def test_the_number_may_be_pasted_as_the_console_shows_it():
    assert SmsSettings(account_sid="AC1", auth_token="t", from_number="+1 (500) 555-0006").from_number == NUMBER
