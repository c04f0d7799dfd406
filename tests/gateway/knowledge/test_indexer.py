import json
from email.message import EmailMessage

import anyio
import pytest

from gateway.config.load import load_config
from gateway.knowledge.indexer import SCAN_SECONDS, Indexer
from gateway.knowledge.library import Library
from gateway.runtime.live_config import LiveConfig, Snapshot
from gateway.store.copying import long_transaction, replace_rows, snapshot
from gateway.store.database import Store
from gateway.store.documents import term_of
from tests.documents import docx, paragraph, pdf, saved, says, screenshot, xlsx
from tests.gateway.knowledge.in_process import index_in_process
from tests.gateway.store.rows import stored
from tests.gateway.world import on_both_databases
from tests.platforms.model import Call
from tests.platforms.platform import AMY

FILES = {
    "hr/leave.md": "# Time off\n\n## Parents\n\nParents get sixteen weeks of paid leave after a birth.",
    "travel.txt": "Book trains in second class. Send receipts to jo@example.com within a month.",
    "wifi.md": "The guest network's password is Tr0ub4dor&3x. Error ZX-4471 means that the router is down.",
    "broken.bin": "\0\1\2\3" * 50,
    ".env": "HIDDEN=file",
}
TABLE = '[knowledge.handbook]\npath = "handbook"\n'


@pytest.fixture
def folder(world):
    for name, text in FILES.items():
        (file := world.folder / "handbook" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    (world.folder / "outside.txt").write_text("Not in the folder.")
    (world.folder / "handbook/link.txt").symlink_to(world.folder / "outside.txt")
    return world.folder / "handbook"


def live_with(world, extra):
    return LiveConfig(Snapshot.of(load_config(world.configure(extra))))


async def best(library, query):
    return [hit.document.path for hit in await library.search(query, ["handbook"], 5)]


@on_both_databases
async def test_the_index_follows_its_folder_and_holds_nothing_in_the_clear(world, folder, store, monkeypatch):
    index_in_process(monkeypatch)
    live = live_with(world, TABLE)
    indexer = Indexer(store, live)
    library = Library(store, live)
    await indexer.update()
    [status] = await library.statuses()
    assert (status.indexed, status.waiting, [each.path for each in status.unreadable]) == (
        3,
        0,
        ["broken.bin", "link.txt"],
    )
    for query, path in [("育嬰假有幾週？", "hr/leave.md"), ("Zugfahrt", "travel.txt"), ('4471" OR *', "wifi.md")]:
        assert (await best(library, query))[0] == path
    everything = stored(world)
    assert not any(each in everything for each in (b"jo@example", b"Tr0ub4dor", b"sixteen", b"leave.md"))

    def has_word(word):
        with store.transaction() as tx:
            return bool(tx.documents.matching([term_of(store.keys, "handbook", word)], 5))

    assert [has_word(each) for each in ("router", "tr0ub4dor", "sixteen")] == [True, False, True]
    [before] = await library.search("trains", ["handbook"], 1)
    (folder / "travel.txt").touch()
    (folder / "hr/leave.md").write_text("Dogs may come to the office on Fridays.")
    (folder / "wifi.md").unlink()
    await indexer.update()
    assert await best(library, "pets at work") == ["hr/leave.md", "travel.txt"]
    assert (await library.search("trains", ["handbook"], 1))[0].document.id == before.document.id
    assert [has_word(each) for each in ("router", "sixteen", "office")] == [False, False, True]

    with Store(world.folder / "copy") as copy:
        with snapshot(store.backend) as source, long_transaction(copy.backend) as target:
            replace_rows(source, target)
        with copy.transaction() as tx:
            assert tx.documents.matching([term_of(store.keys, "handbook", "office")], 5)

    await Indexer(store, live_with(world, "")).update()
    assert not has_word("office")


async def test_a_missing_folder_is_reported_with_its_fix(world, store):
    live = live_with(world, TABLE)
    await Indexer(store, live).update()
    [status] = await Library(store, live).statuses()
    assert "Correct `path` in [knowledge.handbook]" in status.problem


async def test_the_commands_index_in_a_child_process_search_and_list_unreadable_files(world, folder):
    world.configure(TABLE)
    (queries := world.folder / "queries.jsonl").write_text('{"query": "where do receipts go?"}\r\n\r\n', "utf-16")
    [line] = (await world.command("knowledge", "search", "--jsonl", queries)).splitlines()
    results = json.loads(line)["results"]
    assert (len(results), results[0]["path"]) == (3, "travel.txt")
    assert "Send receipts to [hidden] within" in results[0]["text"]
    status = await world.command("knowledge", "status")
    assert "handbook: 3 documents in 3 passages, 0 waiting, 2 unreadable\n  broken.bin: it is" in status


def files_of_every_kind():
    """By name: the content, and a word that only this file holds."""
    mail = EmailMessage()
    mail["Subject"] = "Minutes"
    mail.set_content("They are attached.")
    mail.add_attachment("The canteen is closed.", filename="minutes.txt")
    return {
        "Policy.DOCX": (docx(paragraph("Sabbaticals last a year.")), "sabbaticals"),
        "stock.xlsx": (xlsx(Stock=[["item", "count"], ["staplers", 4]]), "staplers"),
        "guide.pdf": (pdf(says("Visitors wear a lanyard.")), "lanyard"),
        "rooms.csv": ("room;floor\r\nMünchen;2\r\nOslo;3\r\n".encode("cp1252"), "oslo"),
        "page.html": (b"<html><body><h1>Parking</h1><p>The garage opens at six.</p></body></html>", "garage"),
        "minutes.eml": (mail.as_bytes(), "canteen"),
        "sign.png": (saved(screenshot("The elevator is out of order")), "elevator"),
        "saved.txt": ("Umbrellas are at the reception.".encode("utf-16"), "umbrellas"),
    }


async def test_every_kind_of_file_is_indexed(world, store, monkeypatch):
    index_in_process(monkeypatch)
    files = files_of_every_kind()
    (folder := world.folder / "handbook").mkdir()
    for name, (content, _) in files.items():
        (folder / name).write_bytes(content)
    live = live_with(world, TABLE)
    await Indexer(store, live).update()
    library = Library(store, live)
    for name, (_, word) in files.items():
        [hit] = await library.search(word, ["handbook"], 1)
        assert (hit.document.path, word in hit.passage.text.lower()) == (name, True)


async def test_the_daemon_finds_changes_and_deletions_by_itself(world, folder, store, monkeypatch):
    assert SCAN_SECONDS <= 30  # which leaves half of the promised minute for the indexing
    monkeypatch.setattr("gateway.knowledge.indexer.SCAN_SECONDS", 0.05)
    index_in_process(monkeypatch)

    def indexed():
        words = ("sixteen", "router", "office")
        with store.transaction() as tx:
            return [each for each in words if tx.documents.matching([term_of(store.keys, "handbook", each)], 1)]

    async with world.running(TABLE):
        await world.logged("The index is up to date")
        assert indexed() == ["sixteen", "router"]
        (folder / "hr/leave.md").write_text("Dogs may come to the office on Fridays.")
        (folder / "wifi.md").unlink()
        await world.poll(lambda: indexed() == ["office"])


async def test_a_folder_that_has_just_been_restricted_is_not_found_through_the_old_index(
    world, folder, store, slack, model, monkeypatch
):
    index_in_process(monkeypatch)
    await Indexer(store, live_with(world, TABLE)).update()
    [leave] = await Library(store, live_with(world, TABLE)).search("parents", ["handbook"], 1)
    monkeypatch.setattr(Indexer, "update", lambda _: anyio.sleep_forever())
    async with world.running(f'{TABLE}[knowledge.hr]\npath = "handbook/hr"\nchats = ["slack:CROOM3"]\n'):
        calls = [Call("search_knowledge", query="parents"), Call("read_document", document=leave.document.id)]
        model.will_answer(calls, "Done.")
        await slack.reply(await slack.say(AMY, "how long is leave?"), "Done.")
    assert model.saw("Book trains")
    assert not model.saw("sixteen")
