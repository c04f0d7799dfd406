"""What must hold for any input to each parser of ours. `python -m benchmarks.fuzz` searches for one that breaks it."""

import csv
import html
import io
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from adapters.discord import decode as discord
from adapters.files.contents import UnreadableFileError
from adapters.files.tables.columns import typed
from adapters.files.tables.sheets import read_csv
from adapters.markup.commonmark import to_commonmark
from adapters.markup.document import plain, utf16_length
from adapters.markup.html import to_html
from adapters.markup.links import disarm_links, has_links
from adapters.markup.parse import parse
from adapters.markup.split import split
from adapters.markup.tables import tables_as_text
from adapters.slack import decode as slack
from gates.redaction.marked import Marked, counting
from gates.redaction.placeholder_spellings import without_unfinished
from gates.redaction.placeholders import placeholders_in
from gates.redaction.view import View
from gateway.agent.model_markup import draft_without_markup, without_markup
from gateway.agent.team.handoff import split_block, without_block
from gateway.agent.team.instructions import MARKER
from gateway.config.files import value_at
from gateway.domain.envelope import escape
from gateway.outbound.restoring import restore_document, restore_text
from gateway.runtime.rules.sections import REDACT
from gateway.runtime.rules.text import section_text, with_section
from tests.adapters.markup import test_dialects, test_html
from tests.adapters.markup.test_dialects import DIALECTS, ink
from tests.platforms.readers import read_commonmark, visible

# No input can hold these letters, so wherever one shows, the code under test has put it there.
VALUES = {("PERSON", 1): "Ǆǅ ǆǇ", ("PERSON", 12): "ǈǉ", ("IP_ADDRESS", 1): "Ǌǋǌ"}
RESERVED = re.compile("[Ǆ-ǌ]")
TYPES = frozenset(kind for kind, _ in VALUES)
REASONING = "Ǆ"


@dataclass(frozen=True)
class Target:
    check: Callable[[str], None]
    pieces: list[str]
    """Its words. A fuzzer learns nothing from within a regular expression, so it would never spell them by itself."""


def markup(markdown):
    document = parse(markdown)
    if not re.search("(?i)&|<br", markdown):  # an entity, or a line break in a cell, stands for another character
        kept = plain(document) + "".join(span.language for span in document)
        assert not Counter(filter(str.isalnum, markdown)) - Counter(kept), "parsing loses a letter"
    assert not has_links(disarm_links(document)), "a link is still live"

    words = "".join(span.text for span in document if span.role not in ("marker", "border"))
    page = test_html.Page(to_html(document))
    assert page.tags <= {*test_html.TAGS.split(), "h5", "h6"}, "text becomes a tag"
    assert all(re.match("(?i)https?://|mailto:", value) for name, value in page.attributes if name == "href")
    assert "".join(page.text.split()) == "".join(words.split()), "the page shows other words"
    if not any(span.link and re.search(r"[\s<>\\|]", span.link) for span in document):  # those are spelled out
        assert ink(read_commonmark(to_commonmark(document), layout=False)) == ink(words), "CommonMark shows others"


def dialects(markdown):
    document = tables_as_text(parse(markdown), "labelled")
    for name, (render, read) in DIALECTS.items():
        assert visible(read(document)) == visible(plain(document)), f"{name} shows other text"
        parts = split(document, 60, render)
        assert all(utf16_length(render(part)) <= 60 for part in parts), f"a part is too long for {name}"
        assert ink("".join(map(read, parts))) == ink(plain(document)), f"splitting changes the text for {name}"


def placeholders(text):
    read = Marked(text, (), TYPES).fill(counting())
    assert not RESERVED.search(_shown(read)), "typed text that the model repeats in a reply reveals a value"
    assert not RESERVED.search(restore_text(read, VALUES)), "typed text reveals a value in a file"

    whole = _shown(text)
    for word in re.split("[ \t\n]", whole):
        assert not RESERVED.search(word.partition("://")[2]), "a value is restored inside a URL"
    if "_AS_TYPED" not in text:
        plain_text = restore_text(text, VALUES)
        kept = iter(text)
        assert all(each in kept for each in RESERVED.sub("", plain_text).replace(" ", "")), "restoring adds text"
        for end in range(len(text)):
            draft = restore_text(without_unfinished(text[:end]), VALUES)
            named = {key for key, value in VALUES.items() if value in draft}
            assert named <= set(placeholders_in(text)), "a draft shows a value that the answer does not name"


def handoff(text):
    assert split_block(escape(text))[1] is None, "outside text holds a block"
    shown, fields = split_block(text)
    assert text.startswith(shown)
    assert fields is not None or shown == text, "text is lost without a handoff"
    assert text.startswith(without_block(text))
    if "```" in text or "~~~" in text:
        return
    block = f"{MARKER}\nTO: a\nSUMMARY: {REASONING}\n{REASONING}"
    answer = f"{text}\n{block}"
    assert split_block(answer) == (text.rstrip(), {"to": "a", "summary": f"{REASONING}\n{REASONING}"})
    for end in range(len(text), len(answer) + 1):
        assert text.startswith(without_block(answer[:end]).rstrip()), "a draft shows a part of the block"


def model_markup(text):
    shown = without_markup(text)
    kept = iter(text)
    assert all(each in kept for each in shown), "it adds text"
    assert without_markup(f"```\n{text}\n```") == f"```\n{text}\n```" or "```" in text, "code is changed"
    if "`" not in text and "~~~" not in text:
        assert not without_markup(f"{text}\nǌ<|im_end|>").endswith("ǌ<|im_end|>"), "a control token is shown"
    if re.search(r"(?i)</|\[/|◁/|end|final|channel", text):  # it may close the tags below
        return
    for hidden in (f"<think>{text}{REASONING}</think>", f"<tool_call>{text}{REASONING}</tool_call>"):
        answer = f"{hidden}\nǌ"
        for end in range(answer.index(REASONING) + 1, len(answer), 3):
            assert REASONING not in draft_without_markup(answer[:end]), "a draft shows reasoning or a call"
        assert REASONING not in without_markup(answer), "reasoning or a call is shown"
        assert "<" in text or "[" in text or "◁" in text or without_markup(answer) == "ǌ", "the answer is lost"


def inbound(text):
    as_a_model_might = "".join(
        each for each in unicodedata.normalize("NFKC", escape(text)) if unicodedata.category(each) != "Cf"
    )
    assert not re.search(r"(?i)<\s*/?\s*(channel|quoted|attachment|notice)\b", as_a_model_might), "a tag is forged"
    assert slack.decode(html.escape(text, quote=False), lambda _: "") == text, "Slack's escapes are misread"
    slack.decode(text, lambda _: "")
    assert discord.decode(f"`{text}`", lambda _: None) == f"`{text}`" or "`" in text or not text, "code is changed"
    discord.decode(text, lambda _: None)

    view = View(text)
    spans = [view.original_span(start, start + 1) for start in range(len(view.text))]
    assert all(0 <= start < end <= len(text) for start, end in spans), "a character maps to nothing"
    assert spans == sorted(spans), "characters map out of order"


def tables(text):
    try:
        contents = read_csv(text.replace("\r", "\n"))  # as `decode` leaves it
    except UnreadableFileError:
        return
    read = contents.text + "".join(sheet.rows + sheet.remarks for sheet in contents.sheets)
    cells = text.partition("\n")[2] if re.match(r'(?i)"?sep=', text) else text
    assert set(filter(str.isalnum, cells)) <= set(read) or "sep=" in text.lower(), "a cell is lost"
    for sheet in contents.sheets:
        table = typed(sheet.rows)
        rows = list(csv.reader(io.StringIO(table.rows + "\n"), delimiter="\t", quoting=csv.QUOTE_NONE))
        assert len(rows) == table.row_count, "a row is lost"
        assert all(max(len(row), 1) == len(table.columns) for row in rows), "a row is out of shape"
        assert len({each.name.casefold() for each in table.columns}) == len(table.columns), "a name is used twice"


def sections(text):
    try:
        before = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return
    gates = before.get("gates", {})
    if not isinstance(gates, dict) or re.search(r"""gates["']?\s*=""", text):  # saving refuses an inline table
        return
    own = tomllib.loads(section_text(text, REDACT))
    assert (value_at(own, REDACT.key) or None) == (gates.get("redact") or None), "the section is misread"
    after = tomllib.loads(with_section(text, "[gates.redact]\nnames = true\n", REDACT))
    assert after == before | {"gates": gates | {"redact": {"names": True}}}, "saving changes another setting"


def _shown(markdown):
    """As a reply is rendered: only the values that its raw text names are looked up."""
    values = {key: VALUES[key] for key in placeholders_in(markdown) if key in VALUES}
    return plain(restore_document(parse(markdown), values))


_MARKUP = [*test_dialects.PIECES, *test_html.PIECES, "mailto:", "www.", "\n  - ", "<br>", "&#42;", "：", "\xa0"]
_PLACEHOLDERS = [
    *["PERSON", "person", "IP_ADDRESS", "ip address", "_1", "_12", " #1", "[PERSON_1]", "PERSON_1", "_AS_TYPED"],
    *["{{", "}}", "【", "】", "\\_", "**", "~~", "&#95;", "&#91;", "&lowbar;", "%5B", "\u200b", "Ｐ", "＿", "\xad"],
    *["https://", "a.example", "www.", "](", "\n- ", "\n-|-\n", "```", "<br>", "\xa0", "語"],
]
_HANDOFF = [
    MARKER,
    MARKER.lower(),
    "---",
    "HANDOFF",
    "\n",
    "\r\n",
    "TO: a",
    "INTENT: ",
    "**SUMMARY:** ",
    "```",
    "~~~",
    "ſ",
]
_MODEL = [
    *[
        "<think>",
        "</think>",
        "<tool_call>",
        "</tool_call>",
        "[THINK]",
        "[/THINK]",
        "◁think▷",
        "◁/think▷",
        "<thi",
        "nk>",
    ],
    *["<|im_end|>", "<|im_start|>", "<|im", "_end|>", "<|channel|>", "analysis", "final", "<|message|>", "</s>"],
    *["<function=f>", "</function>", "[TOOL_CALLS]", "<answer>", "</answer>", "```", "~~~", "\n", " ", "word"],
]
_INBOUND = [
    *[
        "channel",
        "quoted",
        "notice",
        "</",
        "＜",
        "﹤",
        "\u200b",
        "\u0301",
        "ｃ",
        "с",
        "hannel",
        "\ufdfa",
        "é",
        "１",
        "🎈",
    ],
    *["&lt;", "&amp;", "&#65;", "%41", "%E4%B8%AD", "\\u0041", "\\n", "<@U1>", "<#C1|a>", "<!date^1|a>", "<mailto:"],
    *["<@1>", "<t:9999999999>", "<t:-9999999999:R>", "<:a:1>", "](https://a.example)", "```"],
]
_TABLES = [
    *["\n", "\n\n", ",", ";", "\t", "name", "Total", "date", "1,5", "1.234", "(12)", "€", "2024-01-02", "01/02/2024"],
    *["3 Jan 2024", " 10:30", "1e99", "45000", "n/a", "# ", "sep=", "a@b.co", "²", "١٢", "\xa0", "\u2028", "column_1"],
]
_SECTIONS = [
    *["[gates.redact]\n", "[gates.redact.words]\n", "[gates]\n", "[model]\n", "[[gates.rules]]\n", "gates.", "redact."],
    *["a = 1\n", "b = 2\n", "names = false\n", "c = [\n", "]\n", 'd = """\n', '"""\n', "e = '''", "'''\n", "# ", "\n"],
    *["\r\n", '["gates" . "redact"]\n', "redact = {}\n", "\u2028"],
]
TARGETS = {
    "markup": Target(markup, _MARKUP),
    "dialects": Target(dialects, _MARKUP),
    "placeholders": Target(placeholders, _PLACEHOLDERS),
    "handoff": Target(handoff, _HANDOFF),
    "model_markup": Target(model_markup, _MODEL),
    "inbound": Target(inbound, _INBOUND),
    "tables": Target(tables, _TABLES),
    "sections": Target(sections, _SECTIONS),
}
