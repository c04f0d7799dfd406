"""Tables that are pasted into Slack, which arrive as blocks beside the text."""

import pytest

from adapters.message import Edit
from adapters.slack import payloads
from tests.adapters.contract import first
from tests.adapters.harness import running
from tests.gates.redaction.marked import check
from tests.platforms.loopback import changed, until
from tests.platforms.platform import AMY, BEN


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
