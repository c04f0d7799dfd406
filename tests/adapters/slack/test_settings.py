import pytest
from pydantic import ValidationError

from adapters.slack.settings import SlackSettings


def test_a_way_in_is_required():
    with pytest.raises(ValidationError, match=r"app_token .* or signing_secret"):
        SlackSettings(bot_token="xoxb-1")


def test_a_pasted_token_is_trimmed_and_an_empty_secret_is_refused():
    assert SlackSettings(bot_token=" xoxb-1\r\n", app_token="xapp-1").bot_token.get_secret_value() == "xoxb-1"
    with pytest.raises(ValidationError, match="empty"):
        SlackSettings(bot_token="xoxb-1", signing_secret=" ")
