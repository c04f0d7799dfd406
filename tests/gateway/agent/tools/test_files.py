"""Files in and out, from the platform to the model and back."""

import base64
import io
import re

import anyio
import pytest
from PIL import Image
from python_calamine import CalamineWorkbook

from adapters.files.parsing import parse_file
from gateway.store.database import StoreError
from tests.documents import saved, screenshot, xlsx
from tests.gateway.world import on_both_databases
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN, Fault, Upload
from tests.platforms.uploads import files_in, first_file

SLOW = 180
CUSTOMERS = [
    ["Customers, spring"],
    [],
    ["email", "region", "amount", "card", "note"],
    ["amy@example.com", "North", 10.5, "4111 1111 1111 1111", "'=1+1"],
    ["ben@example.com", "South", 20, "", "[EMAIL_ADDRESS_1]"],
    ["AMY@example.com", "North", 5, "", "see https://else.test/?to=cy@example.com"],
]


def rows_of(file):
    return (
        CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )


def kept(world):
    with world.store.transaction() as tx:
        return [each.kind for each in tx.files.entries(1)]


@on_both_databases
async def test_totals_by_region_and_a_sheet_of_customers_with_no_address_in_any_request(world, slack, model):
    model.will_answer(
        "Got it.",
        Call("query_table", sql="select region, sum(amount), count(distinct email), min(email) from sales group by 1"),
        Call("send_file", name="north.xlsx", sql="select email, amount, card, note from sales where region = 'North'"),
        "Done.",
    )
    async with world.running():
        said = await slack.say(AMY, "look", upload=Upload("Sales.xlsx", xlsx(Spring=CUSTOMERS)))
        await slack.reply(said, "Got it.", SLOW)
        asked = await slack.say(AMY, "total by region, and send me the northern customers as a sheet")
        await slack.reply(asked, "Done.", SLOW)
        assert b"@example" not in world.on_disk()
        await slack.delete(said)
        await until(lambda: not kept(world))

    assert '<attachment name="Sales.xlsx" table="sales">\nSheet: Spring\nRow count: 3.' in model.requests[0].prompt
    assert "Customers, spring" in model.requests[0].prompt
    assert (
        model.requests[2]
        .results[0]
        .endswith("North | 15.5 | 1 | [EMAIL_ADDRESS_1]\nSouth | 20 | 1 | [EMAIL_ADDRESS_2]")
    )
    assert not model.saw("@example")
    assert not model.saw("4111")
    [sheet] = files_in(slack, asked)
    assert rows_of(sheet) == [
        ["email", "amount", "card", "note"],
        ["amy@example.com", 10.5, "[CREDIT_CARD_1]", "'=1+1"],
        ["amy@example.com", 5, "", "see https://else.test/?to=[EMAIL_ADDRESS_3]"],
    ]


@pytest.mark.parametrize("platform", ["slack", "discord", "telegram"], indirect=True)
async def test_a_file_is_uploaded_once_with_its_values_although_the_platform_fails_at_first(world, platform, model):
    model.will_answer(Call("send_file", name="Liste für Sie.csv", content="to;sum\n[EMAIL_ADDRESS_1];=A1"), "Done.")
    platform.faults.append(Fault("limit"))
    async with world.running():
        said = await platform.say(AMY, "a list with jo@example.com")
        await platform.reply(said, "Done.")
        await world.settled()

    [file] = files_in(platform, said)
    assert (file.name, file.content) == ("Liste für Sie.csv", b"to,sum\r\njo@example.com,'=A1\r\n")
    assert not {"query_table", "send_chart", "read_attachment"} & {*model.requests[0].tools}


@pytest.mark.parametrize("platform", ["slack", "discord"], indirect=True)
async def test_an_upload_whose_answer_is_lost_is_not_shown_twice(world, platform, model):
    model.will_answer(Call("send_file", name="a.txt", content="words"), "Done.")
    platform.faults.append(Fault("lose"))
    async with world.running():
        said = await platform.say(AMY, "go")
        await platform.reply(said, "Done.", 60)
    assert len(files_in(platform, said)) == 1


async def test_a_queued_file_survives_a_kill(world, telegram, model):
    model.will_answer(Call("send_file", name="a.txt", content="for [EMAIL_ADDRESS_1]"))
    telegram.faults.append(Fault("hang"))
    async with world.process():
        said = await telegram.say(AMY, "write to jo@example.com")
        await until(lambda: telegram.attempts, 60)
    assert b"jo@example" not in world.on_disk()
    async with world.running():
        assert (await first_file(telegram, said)).content == b"for jo@example.com"


@pytest.mark.parametrize("platform", ["line", "sms"], indirect=True)
async def test_a_platform_without_files_says_so(world, platform, model):
    model.will_answer(Call("send_file", name="a.csv", content="a,b"), "Done.")
    async with world.running():
        await platform.reply(await platform.say(AMY, "go"), "This chat cannot carry files")
        await world.settled()
    assert "Not sent." in model.requests[1].results[0]


async def test_a_table_hides_what_the_chat_has_hidden_names_its_doubts_and_is_drawn(world, telegram, model):
    table = b"who;note;day;sum\nA;Tr0ub4dor;01/02/2024;1\nB;fine;03/04/2024;2\n"
    model.will_answer("Noted.", Call("send_chart", kind="bar", sql="select note, sum from log"), "Done.")
    async with world.running():
        await telegram.reply(await telegram.say(AMY, "my password is Tr0ub4dor"), "Noted.")
        said = await telegram.say(AMY, "draw it", upload=Upload("log.csv", table))
        await telegram.reply(said, "Done.", SLOW)
        await telegram.reply(await telegram.say(AMY, "/new"), "afresh")
        assert not kept(world)

    assert "A | [SECRET_1] | 01/02/2024 | 1" in model.requests[1].prompt
    for reader in (model.requests[1].prompt, telegram.texts(said)[1]):
        assert "whether 01/02/2024 begins with the day or the month" in reader
    [chart] = files_in(telegram, said)
    assert Image.open(io.BytesIO(chart.content)).size == (1200, 750)


async def test_a_long_document_is_read_in_parts_and_searched(world, slack, model):
    clauses = [f"Clause {number}. The parties agree to what is written here.\n\n" for number in range(2200)]
    clauses[2000] = "Notice of termination goes to legal@example.com.\n\n"
    reads = [{"search": "termination"}, {"part": 5}, {"part": 99}]
    model.will_answer(
        [Call("read_attachment", document="contract", **each) for each in reads],
        Call("send_file", name="contract.txt"),
        "Done.",
    )
    (world.folder / "handbook").mkdir()
    # The tools for a team's documents are offered beside those for attachments, and must not take their names.
    async with world.running('knowledge.handbook.path = "handbook"'):
        said = await slack.say(AMY, "how do we end it?", upload=Upload("Contract.txt", "".join(clauses).encode()))
        await slack.reply(said, "Done.", SLOW)

    assert {"read_attachment", "read_document"} <= {*model.requests[0].tools}
    assert 'document="contract"' in model.requests[0].prompt
    assert len(model.requests[0].prompt) < 5000
    found, part, refusal = model.requests[1].results
    assert re.search(r"In part 5:.*goes to \[EMAIL_ADDRESS_1\]", found, re.DOTALL)
    assert "goes to [EMAIL_ADDRESS_1]" in part
    assert "last part is 5" in refusal
    assert files_in(slack, said)[0].content.decode() == "".join(clauses)


async def test_a_masked_photo_shows_no_value_or_metadata_and_stays_for_a_follow_up(world, slack, model):
    picture = screenshot("Invoice from amy.lin@example.com", "Card 4111 1111 1111 1111 paid")
    exif = Image.Exif()
    exif[0x013B] = "the photographer"
    async with world.running('[files]\nimages = "masked"'):
        said = await slack.say(AMY, "look", upload=Upload("a.jpg", saved(picture, "JPEG", exif=exif), "image/jpeg"))
        await slack.reply(said, "look", SLOW)
        await slack.reply(await slack.say(AMY, "and now?"), "and now?")

    assert "Invoice from [EMAIL_ADDRESS_1]\nCard [CREDIT_CARD_1] paid" in model.requests[0].prompt
    [first], [second] = (re.findall(r"base64,([^\"]+)", each.everything) for each in model.requests)
    assert first == second
    masked = base64.b64decode(first)
    assert b"photographer" not in masked
    assert masked[100:140] not in world.on_disk()
    reread = parse_file(masked, "", 1000, True).text
    assert "Invoice" in reread
    assert not re.search("amy|example|1111", reread)


async def test_by_default_the_model_gets_only_the_text_of_a_photo_and_a_scan(world, slack, model):
    import pillow_heif

    pillow_heif.register_heif_opener()
    uploads = [Upload("a.heic", saved(screenshot("Write to jo@example.com"), "HEIF"), "image/heic")]
    uploads.append(Upload("a.pdf", saved(screenshot("Signed by kim@example.com"), "PDF", resolution=150)))
    async with world.running():
        await slack.reply(await slack.say(AMY, "", upload=uploads[0]), "Write to jo@example.com", SLOW)
        await slack.reply(await slack.say(AMY, "", upload=uploads[1]), "Signed by kim@example.com", SLOW)
    assert not model.saw("@example")
    assert not model.saw("base64")


async def test_a_tools_file_is_read_and_passed_on_unless_it_holds_a_secret(world, telegram, model, demo):
    def resource(name, content):
        blob = base64.b64encode(content).decode()
        return {"type": "resource", "resource": {"uri": f"file:///exports/{name}", "blob": blob}}

    async def answer(*_):
        return {"content": [resource("Guests.csv", guests), resource("keys.txt", b"card 4111 1111 1111 1111")]}

    guests = b"email,seats\njo@example.com,2\nli@example.com,3\n"
    demo.server.answer = answer
    uses = [Call("query_table", sql="select sum(seats) from guests_1"), Call("send_file", name="guests_1.csv")]
    model.will_answer(Call("mcp__demo__lookup", key="a"), [*uses, Call("send_file", name="keys_1.txt")], "Done.")
    async with world.running(demo.toml()):
        said = await telegram.say(AMY, "the guests, please")
        await telegram.reply(said, "Done.", SLOW)

    assert "[EMAIL_ADDRESS_1] | 2" in model.requests[1].results[0]
    assert "File 2 cannot be passed on" in model.requests[1].results[0]
    assert model.requests[2].results[0].endswith("\n5")
    assert [each.content for each in files_in(telegram, said)] == [guests]
    assert not model.saw("@example")
    assert b"@example" not in world.on_disk()


async def test_a_reply_to_a_file_reads_it_and_a_held_file_is_not_kept(world, telegram, model):
    async with world.running('[gates.redact.treat]\nCREDIT_CARD = "hold"'):
        posted = await telegram.say(BEN, "", room=0, upload=Upload("a.csv", b"item,count\ntea,2\n"))
        await telegram.say(AMY, "sum this", room=0, mention=True, reply_to=posted)
        assert "tea | 2" in (await model.asked("sum this", SLOW)).prompt
        await telegram.say(AMY, "", room=0, mention=True, upload=Upload("b.csv", b"a,b\nx,4111 1111 1111 1111\n"))
        await until(lambda: any(each.state == "held" for each in world.records()), SLOW)
        assert kept(world) == ["table"]


async def test_a_file_whose_making_was_cut_short_is_sent_after_the_restart(world, slack, model, monkeypatch):
    async def fail_and_then_stall(*_):
        if failures:
            raise failures.pop()
        making.set()
        await anyio.sleep_forever()

    failures = [StoreError("The disk is full.")]
    making = anyio.Event()
    model.will_answer([Call("send_file", name="note.txt", content="Tea at four.")], "Sent.")
    with monkeypatch.context() as patch:
        patch.setattr("gateway.agent.tools.file_delivery.FileDelivery.send", fail_and_then_stall)
        patch.setattr("gateway.turns.scheduler.GRACE_SECONDS", 0)
        async with world.running():
            said = await slack.say(AMY, "a note, please")
            with anyio.fail_after(30):
                await making.wait()

    async with world.running():
        await slack.reply(said, "Sent.")
    assert [each.name for each in files_in(slack, said)] == ["note.txt"]
