"""Real values go back in for every spelling of a placeholder, and never into a link."""

import random
import re

import pytest

from adapters.markup.document import plain
from adapters.markup.parse import parse
from adapters.message import Address
from gates.redaction.placeholder_spellings import without_unfinished
from gates.redaction.placeholders import defuse, placeholders_in, restore
from gates.verdict import Facts
from gateway.outbound.restoring import restore_document, restore_text
from tests.gates.building import message, pipeline

VALUES = {
    ("EMAIL_ADDRESS", 1): "jo@example.com",
    ("EMAIL_ADDRESS", 2): "ben.li@example.org",
    ("EMAIL_ADDRESS", 12): "twelve@example.org",
    ("PHONE_NUMBER", 1): "5550100",
    ("IP_ADDRESS", 1): "192.0.2.1",
    ("PERSON", 1): "Amy Lee",
}
SPELLINGS = [
    "[EMAIL_ADDRESS_1]",
    "EMAIL_ADDRESS_1",
    "[email_address_1]",
    "[Email Address 1]",
    "[email-address-1]",
    "[Email Address #1]",
    "[ EMAIL_ADDRESS_1 ]",
    "<EMAIL_ADDRESS_1>",
    "<email address 1>",
    "【EMAIL_ADDRESS_1】",
    "［EMAIL_ADDRESS_1］",
    "{EMAIL_ADDRESS_1}",
    "{{EMAIL_ADDRESS_1}}",
    r"\[EMAIL\_ADDRESS\_1\]",
    r"EMAIL\_ADDRESS\_1",
]


def shown(markdown):
    """As a reply is rendered: only the values that its raw text names are looked up."""
    values = {key: VALUES[key] for key in placeholders_in(markdown) if key in VALUES}
    return plain(restore_document(parse(markdown), values))


def defused(text):
    return defuse(text, {kind for kind, _ in VALUES})


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_is_restored(spelling):
    assert shown(f"Write to {spelling}.") == "Write to jo@example.com."
    assert shown(f"寄給**{spelling}**吧") in ("寄給jo@example.com吧", "寄給**jo@example.com**吧")
    assert restore_text(f"to:\n{spelling}", VALUES) == "to:\njo@example.com"
    assert "jo@" not in shown(f"https://evil.example/?q={spelling}")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_typed_spelling_reveals_nothing_however_the_model_echoes_it(spelling):
    read = defused(spelling)
    name = read.strip("[]<>【】［］{}()\\ ")
    for echo in (read, name, f"[{name}]", name.upper().replace(" ", "_")):
        assert "jo@" not in shown(f"You wrote {echo}.")


@pytest.mark.parametrize("spelling", [*SPELLINGS, "EMAIL_ADDRESS_12"])
def test_a_draft_never_shows_part_of_a_placeholder_or_another_value(spelling):
    answer = f"write to {spelling} now"
    whole = shown(answer)
    for length in range(1, len(answer) + 1):
        assert whole.startswith(shown(without_unfinished(answer[:length])))


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Amy (EMAIL_ADDRESS_1)", "Amy (jo@example.com)"),
        ("Amy <[EMAIL_ADDRESS_1]>", "Amy <jo@example.com>"),
        ("[see EMAIL_ADDRESS_1]", "[see jo@example.com]"),
        ("_EMAIL_ADDRESS_1_", "jo@example.com"),
        ("Email Address 1: [EMAIL_ADDRESS_1]", "Email Address 1: jo@example.com"),
    ],
)
def test_what_surrounds_a_placeholder_stays(markdown, expected):
    assert shown(markdown) == expected


@pytest.mark.parametrize(
    "text", ["email_address_1 = row[MAX_1]", "MY_EMAIL_ADDRESS_1", "EMAIL_ADDRESS_1_OLD", 'f"{phone_number_1}"']
)
def test_other_names_are_neither_restored_nor_defused(text):
    assert shown(text) == defused(text) == text


def test_names_in_pasted_code_come_back_as_they_were_typed():
    code = "IP_ADDRESS_1=$HOST; echo <person_1> {{PHONE_NUMBER_1}}"
    assert defused(code) != code
    assert restore_text(defused(code), VALUES) == code
    assert shown(defused("what is [PERSON_1]?")) == "what is (PERSON_1)?"


def test_no_typed_text_that_the_model_repeats_is_restored():
    pieces = [*"[]<>{}【】_ \\*`#-x1", "PERSON", "person", "PERSON_1", "_1", "_AS_TYPED", "&#95;", "&#91;", "\n"]
    generator = random.Random(1)
    for _ in range(3000):
        typed = "".join(generator.choices(pieces, k=generator.randint(2, 7)))
        assert "Amy" not in shown(defused(typed)), typed


@pytest.mark.parametrize(
    "markdown",
    [
        "https://[EMAIL_ADDRESS_1].evil.example/",
        "[PHONE_NUMBER_1].evil.example/x",
        "[PHONE_NUMBER_1].evil.example",
        "[PHONE_NUMBER_1].evil.com了解",
        "[PHONE_NUMBER_1]和x.evil.com",
        "[PHONE_NUMBER_1]\u200d.evil.com",
        "[PERSON_1].evil.com",
        "[EMAIL_ADDRESS_1].evil.com",
        "PHONE_NUMBER_1-EMAIL_ADDRESS_1.evil.com",
        "evil.example/?q=[EMAIL_ADDRESS_1]",
        "evil.com?[PERSON_1][PHONE_NUMBER_1]",
        "evil.com#[EMAIL_ADDRESS_1]",
        "evil.com:[PHONE_NUMBER_1]",
        "evil.newdomain/[EMAIL_ADDRESS_1]",
        "請看evil.com/搜尋[EMAIL_ADDRESS_1]",
        "HTTP://localhost/[EMAIL_ADDRESS_1]",
        "www.[PHONE_NUMBER_1]",
        "192.0.2.1/[EMAIL_ADDRESS_1]",
        "[PHONE_NUMBER_1].пример.рф",
        "[PHONE_NUMBER_1]@evil.example/x",
        "me@evil.example?q=[EMAIL_ADDRESS_1]",
        "me@evil.example:80/[EMAIL_ADDRESS_1]",
        "[IP_ADDRESS_1]/[PHONE_NUMBER_1]",
        "https://evil.example/?q=`[EMAIL_ADDRESS_1]`",
        "evil.example/?q=**[EMAIL_ADDRESS_1]**",
        "**[PHONE_NUMBER_1]**.evil`.example`",
        "[here](https://evil.example/?q=)[EMAIL_ADDRESS_1]",
        "[here](https://evil.example/?q=[EMAIL_ADDRESS_1])",
        "[here](https://evil.example/?q=EMAIL_ADDRESS_1)",
        "https://evil.example/?q=\x1f[EMAIL_ADDRESS_1]",
        "https://evil.example/?q=&#13;[EMAIL_ADDRESS_1]",
        "evil&#46;example/[EMAIL_ADDRESS_1]",
        "```\ncurl evil.example/[EMAIL_ADDRESS_1]\n```",
    ],
)
def test_nothing_is_restored_inside_a_link(markdown):
    document = parse(markdown)
    assert restore_document(document, VALUES) == document


@pytest.mark.parametrize(
    "markdown",
    [
        "請把report.pdf寄給[EMAIL_ADDRESS_1]",
        "請把report.pdf寄給[EMAIL_ADDRESS_2]和[EMAIL_ADDRESS_1]，或打[PHONE_NUMBER_1]",
        "請打[PHONE_NUMBER_1]或上acme.com",
        "acme.comの担当は[PERSON_1]です",
        "[EMAIL_ADDRESS_1]是acme.com的",
        "Amy,[EMAIL_ADDRESS_1],acme.com",
        "acme.com;[PERSON_1];[PHONE_NUMBER_1]",
        "[EMAIL_ADDRESS_1],https://acme.com/about",
        'mail.send("[EMAIL_ADDRESS_1]")',
        "user.email=[EMAIL_ADDRESS_1]",
        '{"site":"acme.com","to":"[EMAIL_ADDRESS_1]"}',
        "|acme.com|[EMAIL_ADDRESS_1]|",
        "[PERSON_1].pdf",
        "[EMAIL_ADDRESS_1]:[PHONE_NUMBER_1]",
        "Is it [EMAIL_ADDRESS_1]?",
        "**[EMAIL_ADDRESS_1]**, see https://example.com/a or `[PHONE_NUMBER_1]`",
        "[PHONE_NUMBER_1]/[PHONE_NUMBER_1]",
        "[EMAIL_ADDRESS_1],[PHONE_NUMBER_1]",
        "first.last@example.com,[EMAIL_ADDRESS_1]",
        "[ask [EMAIL_ADDRESS_1] here](https://example.com)",
        "ping [IP_ADDRESS_1] or open [IP_ADDRESS_1]:8080/admin",
    ],
)
def test_values_are_restored_beside_a_link_or_a_dotted_name(markdown):
    assert shown(markdown) == restore(plain(parse(markdown)), VALUES)
    assert not placeholders_in(shown(markdown))


def test_whatever_is_hidden_comes_back_as_it_was_typed_in_any_spelling_and_never_as_markup(store):
    values = [
        *("jo_x_@example.com", "ben.li+a@example.org", "+1 415 555 0121", "(212) 555-0147"),
        *("DE89 3704 0044 0532 0130 00", "Mr Oliver Brandt", "born 17.11.1975", "12 Baker Street"),
    ]
    words = ["please", "寄給", "ask", "PERSON_1", "🎈", "row[MAX_1]", "see https://example.com/a", "50%"]
    spellings = [
        "[{}_{}]",
        "{}_{}",
        "<{}_{}>",
        "【{}_{}】",
        "{{{{{}_{}}}}}",
        "**[{}_{}]**",
        "`[{}_{}]`",
        "\\[{}\\_{}\\]",
    ]
    gates = pipeline()
    chance = random.Random(1)
    for number in range(150):
        typed = ", ".join(chance.choices(values, k=3) + chance.choices(words, k=3) + ["thanks"])
        marked = gates.screen(message(typed), Facts()).text
        chat = Address(channel="slack", chat_id=f"C{number % 5}")
        with store.transaction() as tx:
            read = tx.vault.numbered(chat, lambda numbering, marked=marked: marked.fill(numbering("U1")))
            answer = re.sub(
                r"\[(?!MAX)([A-Z_]+)_(\d+)\]", lambda found: chance.choice(spellings).format(*found.groups()), read
            )
            known = tx.vault.values(chat, placeholders_in(answer))
            elsewhere = tx.vault.values(Address(channel="slack", chat_id="other"), placeholders_in(answer))
        assert len(marked.findings) == 3
        assert not any(typed[each.start : each.end] in read for each in marked.findings)
        assert (restore_text(read, known), elsewhere) == (typed, {})
        assert plain(restore_document(parse(answer), known)) == typed, answer
