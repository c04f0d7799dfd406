import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.telegram.payloads import Party
from adapters.telegram.translate import Translator
from tests.platforms.telegram import BOT, HANDLE, units

AMY = {"id": 7, "first_name": "Amy", "last_name": "Lee"}

FILE = {"file_id": "f", "file_size": 9}


def post(**fields):
    return {"message_id": 3, "date": 1_800_000_000, "chat": {"id": -100, "type": "supergroup"}, "from": AMY} | fields


def read(bot=BOT, update_id=1, **fields):
    return Translator(Party(**bot), {"help", "new"}).event({"update_id": update_id, "message": post(**fields)})


def entity(kind, text, part, **more):
    return {"type": kind, "offset": units(text[: text.index(part)]), "length": units(part), **more}


@given(before=st.text(), label=st.text(min_size=1), after=st.text())
def test_a_hidden_link_target_follows_its_label_whatever_comes_before(before, label, after):
    link = {"type": "text_link", "offset": units(before), "length": units(label), "url": "https://example.com/x"}
    message = read(caption=f"see {before}{label}{after}", caption_entities=[link | {"offset": link["offset"] + 4}])
    assert message.text == f"see {before}{label} (https://example.com/x){after}"


def test_a_link_in_pieces_shows_its_target_once():
    links = [entity("text_link", "the menu!", part, url="https://example.com/") for part in ("the ", "menu")]
    assert read(text="the menu!", entities=links).text == "the menu (https://example.com/)!"


def test_a_rich_message_is_read_with_its_links_lists_and_tables():
    link = {"type": "url", "text": {"type": "bold", "text": "the menu"}, "url": "https://example.com/"}
    mention = {"type": "mention", "text": HANDLE, "username": BOT["username"]}
    blocks = [
        {"type": "paragraph", "text": [mention, " see ", link]},
        {"type": "list", "items": [{"label": "1.", "blocks": [{"type": "paragraph", "text": "soup"}]}]},
        {"type": "table", "cells": [[{"text": ["a", "b"]}, {"text": "c"}], [{"text": "1"}, {"text": "2"}]]},
    ]
    message = read(rich_message={"blocks": blocks})
    assert message.text == "see the menu (https://example.com/)\n1. soup\n| ab | c |\n| --- | --- |\n| 1 | 2 |"
    assert message.mentioned


def test_every_cell_of_a_table_stays_under_its_heading():
    rows = [
        [{"text": "team"}, {"text": "name"}, {"text": "phone"}],
        [{"text": "a|b", "rowspan": 2}, {}, {"text": "1"}],
        [{"text": "Jo\nLee"}, {"text": "2"}],
        [{"text": "total", "colspan": 2}, {"text": "3"}],
    ]
    assert read(rich_message={"blocks": [{"type": "table", "cells": rows}]}).text.splitlines()[2:] == [
        "| a\\|b |  | 1 |",
        "|  | Jo Lee | 2 |",
        "| total |  | 3 |",
    ]


def test_a_mention_names_its_person_as_the_text_does():
    translator = Translator(Party(**BOT), ())
    translator.event({"update_id": 1, "message": post(text="hi") | {"from": {"id": 8, "username": "Ben_k"}}})
    text = "Jo Lee, ask @ben_k and @nobody"
    entities = [entity("text_mention", text, "Jo Lee", user={"id": 9})]
    entities += [entity("mention", text, name) for name in ("@ben_k", "@nobody")]
    message = translator.event({"update_id": 2, "message": post(text=text, entities=entities)})

    assert (message.text, message.to_someone_else) == (f"@{text}", True)
    assert [(each.id, each.name) for each in message.mentions] == [("9", "Jo Lee"), ("8", "ben_k"), ("", "nobody")]


def test_a_start_link_gets_the_greeting_whatever_its_payload():
    assert read(text="/start campaign-7", chat={"id": 7, "type": "private"}).text == "/help"
    assert read(text=f"/start{HANDLE} campaign-7").text == "/help"


def test_deeply_nested_rich_text_is_read():
    text = "deep"
    for _ in range(30):
        text = {"type": "bold", "text": text}
    assert read(rich_message={"blocks": [{"type": "paragraph", "text": text}]}).text == "deep"


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"sticker": {"emoji": "🦆"}}, "[sticker 🦆]"),
        ({"animation": FILE, "document": FILE}, "[GIF]"),
        (
            {"poll": {"question": "Tea?", "options": [{"text": "Yes"}, {"text": "No", "voter_count": 2}]}},
            "[poll] Tea?\n- Yes\n- No (votes: 2)",
        ),
        ({"checklist": {"title": "Trip", "tasks": [{"text": "pack"}]}}, "[checklist] Trip\n- [ ] pack"),
        ({"story": {"id": 1}}, "[story, which bots cannot read]"),
        ({"text": "Go?", "reply_markup": {"inline_keyboard": [[{"text": "Yes"}]]}}, "Go?\n[buttons: Yes]"),
        ({"location": {"latitude": 1.5, "longitude": 2.5}}, "[location: 1.5, 2.5]"),
        ({"venue": {"title": "Cafe", "address": "1 High St"}, "location": {}}, "[place: Cafe, 1 High St]"),
        ({"contact": {"first_name": "Jo", "phone_number": "+14155550121"}}, "[contact]\nname: Jo\nphone: +14155550121"),
        ({"dice": {"emoji": "🎲", "value": 4}}, "[🎲 shows 4]"),
    ],
)
def test_what_is_neither_text_nor_a_file_is_described(fields, text):
    message = read(**fields)
    assert (message.text, message.attachments) == (text, ())
