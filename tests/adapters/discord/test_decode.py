import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.discord.decode import decode

NAMES = {1: "Amy", 2: "ops", 3: "general"}.get


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("<@1> and <@!1> of <@&2> in <#3>", "@Amy and @Amy of @ops in #general"),
        ("<@7> <@&8> <#9>", "@user-7 @role-8 #channel-9"),
        ("<:party:12> <a:wave:13> </deploy now:14>", ":party: :wave: /deploy now"),
        ("at <t:1700000000:R>", "at 2023-11-14T22:13:20Z"),
        ("[the menu](https://example.com/a_(b)) now", "the menu (https://example.com/a_(b)) now"),
        ("[ask <@1>](<https://example.com/?to=jo>)", "ask @Amy (https://example.com/?to=jo)"),
        ("<https://example.com/a>", "https://example.com/a"),
        (r"jo\_li@example.com", "jo_li@example.com"),
    ],
)
def test_markup_becomes_what_a_reader_sees_with_link_targets_spelled_out(content, text):
    assert decode(content, NAMES) == text


@pytest.mark.parametrize(
    "content",
    [
        "`<@1>`",
        "```py\nx[0](https://a.example) \\_\n```",
        "2*3*4 in __init__",
        r"C:\new\d+",
        "a[0](1)",
        "<t:9" + "9" * 30,
    ],
)
def test_code_and_lookalikes_stay_as_typed(content):
    assert decode(content, NAMES) == content


@given(st.lists(st.sampled_from([*"<>@!&#:[]()`\\*_ \n/1", "<t:", "https://", "Q", "字", "🎈"])).map("".join))
def test_no_word_is_lost_whatever_the_markup(content):
    text = decode(content, NAMES)
    assert [each for each in text if each in "Q字🎈"] == [each for each in content if each in "Q字🎈"]
