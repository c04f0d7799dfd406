import pytest
from pydantic import ValidationError

from adapters.line.settings import LineSettings


@pytest.mark.parametrize("key", ["channel_secret", "access_token"])
@pytest.mark.parametrize("value", ["", "  ", "two\nlines"])
def test_an_empty_or_broken_secret_is_refused(key, value):
    with pytest.raises(ValidationError, match="copy it again"):
        LineSettings(**{"channel_secret": "a", "access_token": "b", key: value})
