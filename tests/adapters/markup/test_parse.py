import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.markup.document import Span, plain
from adapters.markup.parse import parse


def styled(markdown, style):
    return [span.text for span in parse(markdown) if style in span.styles]


@pytest.mark.parametrize(
    "text",
    [
        "snake_case and other_name_here",
        "2*3*4 and (a+b)*(c+d)*e, x**2 + y**2",
        "edit __init__.py or __main__",
        "src/**/*.py and tests/**/*.py",
        r"C:\Users\_me\.config\*.ini and \\server\share\_x, project\.git",
        "<b>raw</b> <script>alert(1)</script> <!-- note -->",
        "[1]: https://example.com/paper",
        "see [1] and [a][b]",
        "handlers[0](event) and [x](javascript:alert(1)) and ![alt](local.png)",
        "https://example.com/_a_/__b__/*c*?x=1&copy;=~~d~~",
        "**left open, ~~also, [and this](",
        "[EMAIL_ADDRESS_1]: wrote",
        "[EMAIL_ADDRESS_1](work), ![PHONE_NUMBER_2](https://example.com)",
        "[write](mailto:[EMAIL_ADDRESS_1])",
        "#",
    ],
)
def test_text_that_only_resembles_markup_is_kept(text):
    assert parse(text) == (Span(text),)


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("# Title\ntext", "Title\n\ntext"),
        ("- a\n  b\n  - c\n- d\n\nend", "• a\n    b\n    • c\n• d\n\nend"),
        ("7. a\n9. b", "7. a\n9. b"),
        ("- [ ] to do", "• [ ] to do"),
        ("a\n\n---\n\nb", "a\n\n———\n\nb"),
        ("| a | b |\n|---|---|\n| 1 | `x|y` | extra |\nafter", "a | b\n1 | x|y | extra\n\nafter"),
        ('![a cat](https://example.com/c.png "Tom")', "a cat (https://example.com/c.png) (Tom)"),
        ("[**a** b](https://example.com)", "a b (https://example.com)"),
        ("[![ci](https://a.example/i)](https://b.example)", "ci (https://a.example/i) (https://b.example)"),
        ("```see this\nopen", "see this\nopen"),
        ("a\r\nb\0\ud83c", "a\nb\ufffd\ufffd"),
        ("\ud83c\udf88", "🎈"),
        (" \n", ""),
    ],
)
def test_blocks_are_laid_out_as_text(markdown, shown):
    assert plain(parse(markdown)) == shown


@pytest.mark.parametrize(
    ("markdown", "bold"),
    [
        ("**提醒：**週五不開門，請帶**「藍色」**雨傘。", ["提醒：", "「藍色」"]),
        ("これは**（重要）**です。**以上。**", ["（重要）", "以上。"]),
        ("**스크립트(script)**는 请用**`ls`**命令", ["스크립트(script)", "ls"]),
        ("**Note:**closed", ["Note:"]),
    ],
)
def test_bold_needs_no_space_beside_punctuation(markdown, bold):
    assert styled(markdown, "bold") == bold
    assert "*" not in plain(parse(markdown))


def test_styles():
    markdown = "**a *b*** ~~c~~ `d` _e_ **https://example.com/x**.\n\n> f\n\n```py\ng\n```"
    assert styled(markdown, "bold") == ["a ", "b", "https://example.com/x"]
    assert styled(markdown, "italic") == ["b", "e"]
    assert [styled(markdown, style) for style in ("strike", "code", "quote")] == [["c"], ["d"], ["f"]]
    assert parse(markdown)[-1] == Span("g", frozenset({"block"}), language="py")


@pytest.mark.parametrize(
    "opener", ["> ", "- ", "1. > ", "[", "![", "*a ", "**a _b "], ids=lambda opener: opener.strip()
)
def test_deep_nesting_keeps_the_text(opener):
    closer = {"[": "](https://a.example)", "![": "](https://a.example)", "*a ": " a*", "**a _b ": " b_ a**"}
    shown = plain(parse(f"{opener * 1500}core{closer.get(opener, '') * 1500}\n\nafter"))
    assert "core" in shown
    assert shown.endswith("after")


AROUND = st.lists(st.sampled_from([*"*_`[]()!:<>|#\\\n ", "```", "~~", "(https://a.example)", "\n-|-\n"])).map("".join)


@given(AROUND, AROUND)
def test_a_placeholder_stays_whole_in_one_span(before, after):
    assert any("[EMAIL_ADDRESS_1]" in span.text for span in parse(f"{before}[EMAIL_ADDRESS_1]{after}"))
