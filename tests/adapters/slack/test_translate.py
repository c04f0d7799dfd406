"""Tables, layouts and the other details of a Slack post."""

import pytest

from adapters.message import Edit
from adapters.slack import payloads
from tests.adapters.contract import first
from tests.adapters.harness import running
from tests.gates.redaction.marked import check
from tests.platforms.loopback import changed, until
from tests.platforms.platform import AMY, BEN, ROBOT


def raw(text):
    return {"type": "raw_text", "text": text}


def rich(*lines):
    sections = [{"type": "rich_text_section", "elements": line} for line in lines]
    return {"type": "rich_text", "elements": sections}


def run(text, **style):
    return {"type": "text", "text": text, "style": style}


def pasted(*rows):
    return {"fallback": "[no preview available]", "blocks": [{"type": "table", "rows": list(rows)}]}


STAFF = pasted(
    [rich([run("name", bold=True)]), rich([run("ssn", bold=True)]), raw("phone")],
    [rich([{"type": "user", "user_id": "UPERSON2"}]), None, {"type": "raw_number", "value": 4155550121}],
    [None, raw(""), rich()],
    [raw("<R&D>"), rich([run("53622"), run("8727", bold=True)]), rich([run("4155550122")], [run("4155550123")])],
    [rich([{"type": "link", "url": "https://example.com/a", "text": "a|b"}]), raw("536228728"), None],
)
STAFF_MARKED = """\
| name | ssn | phone |
| --- | --- | --- |
| @Ben \\| Sales |  | «4155550121» |
|  |  |  |
| <R&D> | «536228727» | «4155550122»; «4155550123» |
| a\\|b (https://example.com/a) | «536228728» |  |"""
STAFF_TEXT = STAFF_MARKED.replace("«", "").replace("»", "")


@pytest.mark.parametrize("fields", [{"attachments": [STAFF]}, {"blocks": STAFF["blocks"]}], ids=["card", "block"])
async def test_a_table_keeps_its_rows_and_empty_cells_so_that_its_columns_are_redacted(slack, fields):
    slack.users["UPERSON2"]["profile"]["display_name"] = "Ben | Sales"
    async with running(slack) as host:
        root = await slack.write(AMY, "<@UBOT> who is missing?", room=0, **fields)
        await slack.write(BEN, "see this", thread=root, attachments=[STAFF | {"is_share": True}])
        reply = await host.message("see this")
        [earlier] = await host.adapter.earlier(reply, 5)

    assert host.messages[0].text == f"who is missing?\n\n{STAFF_TEXT}"
    assert reply.quotes[0].text == STAFF_TEXT
    assert earlier.text.endswith(STAFF_TEXT)
    check(f"who is missing?\n\n{STAFF_MARKED}")


async def test_a_changed_cell_is_an_edit(slack):
    async with running(slack) as host:
        said = await slack.write(AMY, "", attachments=[pasted([raw("day")], [raw("Tuesday")])])
        await slack.change(said, attachments=[pasted([raw("day")], [raw("Friday")])])
        assert (await first(host, Edit)).message.text == "| day |\n| --- |\n| Friday |"


async def test_a_flood_of_tables_is_decoded_once_each_and_not_ahead_of_other_chats(slack, monkeypatch):
    decoded = []
    parts_of = payloads.parts_of

    def counting(blocks):
        decoded.extend(blocks)
        changed()
        return parts_of(blocks)

    monkeypatch.setattr(payloads, "parts_of", counting)
    async with running(slack) as host:
        accept = host.accept

        async def after_ben(event):
            if event.text != "may I?":
                await host.message("may I?")
            await accept(event)

        host.accept = after_ben
        for _ in range(5):
            await slack.write(AMY, "", attachments=[STAFF])
        await until(lambda: decoded)
        decoded_at_accept = []
        host.accept = lambda event: decoded_at_accept.append(len(decoded)) or after_ben(event)
        await slack.say(BEN, "may I?")
        await until(lambda: len(host.messages) == 6)

    assert (decoded_at_accept[0], len(decoded)) == (1, 5)


async def test_a_message_says_who_is_mentioned_where_it_is_and_the_senders_zone_and_language(slack):
    slack.users[slack.user_id(AMY)] |= {"tz": "Asia/Taipei", "locale": "zh-TW"}
    async with running(slack) as host:
        await slack.write(AMY, f"<@{slack.user_id(BEN)}> lunch? <!here>", room=1)
        message = await host.message()
    assert (message.sender.timezone, message.sender.language, message.chat_name) == ("Asia/Taipei", "zh-TW", "room1")
    assert ([each.name for each in message.mentions], message.to_someone_else) == (["Ben"], True)


async def test_another_apps_post_keeps_its_structure(slack):
    def text(words):
        return {"type": "plain_text", "text": words}

    items = [{"type": "rich_text_section", "elements": [{"type": "text", "text": each}]} for each in ("Soup", "Rice")]
    blocks = [
        {"type": "rich_text", "elements": [{"type": "rich_text_list", "style": "ordered", "elements": items}]},
        {"type": "section", "accessory": {"type": "button", "text": text("Vote")}, "text": text("Soup: 3 votes")},
        {"type": "image", "image_url": "https://a.example/soup.png", "alt_text": "a bowl"},
        {"type": "plan", "title": "Cook", "tasks": [{"task_id": "1", "title": "Boil", "status": "in_progress"}]},
        {"type": "data_visualization", "title": "Votes", "chart": {"segments": [{"label": "Soup", "value": 3}]}},
    ]
    async with running(slack) as host:
        await slack.write(ROBOT, "Lunch poll", room=0, blocks=blocks)
        message = await host.message()
    assert message.text == (
        "Lunch poll\n1. Soup\n2. Rice\nSoup: 3 votes\n[button: Vote]\n[image: a bowl]\nCook\nBoil (in progress)\n"
        "Votes\n\n| label | value |\n| --- | --- |\n| Soup | 3 |"
    )
