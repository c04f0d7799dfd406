import pytest

from adapters.markup.parse import parse
from adapters.slack.blocks import to_markdown
from adapters.slack.settled import settled

ANSWERS = [
    "## Plan\n\nFirst **check the *whole* list**, then `run it` (see [the guide](https://a.example/x_y)). Done!",
    "1. Open https://a.example/a_b now\n2. Pick ~~red~~ snake_case\n   - with a < b\n\n> A quote\n\n---\n\nEnd",
    "Code:\n\n```py\nx = 2 * 3\nprint(x)\n```\n\n| Item | Count |\n|:--|--:|\n| **Tea** | 12 |\n| Jam | 7 |\n\nDone.",
    "**提醒：**週五不開門，請帶**「藍色」**雨傘。寫信給 jo@example.com 謝謝",
]


@pytest.mark.parametrize("answer", ANSWERS)
def test_what_is_settled_is_never_taken_back(answer):
    whole = to_markdown(parse(answer))
    for length in range(len(answer) + 1):
        assert whole.startswith(shown := settled(to_markdown(parse(answer[:length])))), answer[:length]
    assert shown == whole
