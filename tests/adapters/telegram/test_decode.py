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
    assert (message.text, message.mentioned) == ("see the menu (https://example.com/)\n1. soup\nab | c\n1 | 2", True)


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
        ({"poll": {"question": "Tea?", "options": [{"text": "Yes"}, {"text": "No"}]}}, "[poll: Tea? Options: Yes; No]"),
        ({"checklist": {"title": "Trip", "tasks": [{"text": "pack"}]}}, "[checklist: Trip. Tasks: pack]"),
        ({"location": {"latitude": 1.5, "longitude": 2.5}}, "[location: 1.5, 2.5]"),
        ({"venue": {"title": "Cafe", "address": "1 High St"}, "location": {}}, "[place: Cafe, 1 High St]"),
        ({"contact": {"first_name": "Jo", "phone_number": "+14155550121"}}, "[contact: Jo, phone +14155550121]"),
        ({"dice": {"emoji": "🎲", "value": 4}}, "[🎲 shows 4]"),
    ],
)
def test_what_is_neither_text_nor_a_file_is_described(fields, text):
    message = read(**fields)
    assert (message.text, message.attachments) == (text, ())
