import re

from tests.gateway.agent.tools.asking import result_of
from tests.gateway.knowledge.in_process import index_in_process
from tests.platforms.loopback import until
from tests.platforms.model import Call
from tests.platforms.platform import AMY, BEN

FILLER = "## Other matters\n\n" + "The office plants are watered by the caretaker. " * 15 + "\n\n"
FILES = {
    "handbook/hr/time off.md": "# Time off\n\n## Parents\n\nParents get sixteen weeks. Write to jo@example.com.",
    "handbook/it.md": f"# IT\n\nThe password is Tr0ub4dor&3x\n\n{FILLER * 14}## Printer\n\nType Tr0ub4dor&3x to print.",
    "handbook/pay/bands.md": "# Pay bands\n\nSenior engineers earn band ORCHID.",
}
CONFIG = """
gates.rate.per_minute = 0
roles.hr.users = ["slack:UPERSON1"]
knowledge.handbook = {path = "handbook", base_url = "https://wiki.example.com/docs/"}
knowledge.pay = {path = "handbook/pay", roles = ["HR"], chats = ["slack:CROOM2"], description = "Pay bands."}
chats."slack:CROOM3".knowledge = []
"""


async def test_answers_cite_documents_and_a_restricted_collection_stays_where_all_may_see_it(world, slack, monkeypatch):
    index_in_process(monkeypatch)
    for name, text in FILES.items():
        (file := world.folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    slack.membership.join("GHR", AMY)
    slack.membership.join("GMIXED", AMY, BEN)

    async def search(person, query, **where):
        return await result_of(world, slack, person, Call("search_knowledge", query=query), **where)

    async with world.running(CONFIG):
        await until(lambda: any("index is up to date" in line for line in world.log), 120)
        pay = "what do senior engineers earn?"
        in_public = await search(AMY, pay, room=0)
        assert "offer to answer in a direct message" in in_public
        await search(AMY, pay, room="GMIXED")
        assert "direct message" not in await search(BEN, pay)
        for document in range(1, 4):
            await result_of(world, slack, AMY, Call("read_document", document=document), room=0)
        assert not world.model.saw("ORCHID")
        assert not world.model.saw("Pay bands")
        for person, where in [(AMY, {}), (AMY, {"room": "GHR"}), (BEN, {"room": 2})]:
            assert "ORCHID" in await search(person, pay, **where)
        assert "no such tool" in await search(AMY, pay, room=3)

        leave = await search(BEN, "育嬰假有多久？", room=0)
        assert leave.startswith("Title: Time off\nPlace: hr/time off.md > Parents\n")
        assert "Link: https://wiki.example.com/docs/hr/time%20off.md" in leave
        assert re.search(r"sixteen weeks. Write to \[EMAIL_ADDRESS_\d\]", leave)

        # Only the document's first passage says that this is a password, and this chat has not seen that one.
        document = re.search(r"it.md.*\n\(document (\d+)", leave)[1]
        end = await result_of(world, slack, BEN, Call("read_document", document=document, passage=13), room=1)
        assert re.search(r"Type \[SECRET_\d\] to print.\n\n\(This is its end", end)
        assert not world.model.saw("Tr0ub4dor")


async def test_recall_finds_a_memory_by_its_meaning(world, slack):
    async with world.running():
        for fact in ("I prefer German", "The deploy is on Fridays", "My dog is called Rex"):
            await result_of(world, slack, AMY, Call("remember", text=fact))
        recalled = await result_of(world, slack, AMY, Call("recall", query="language preference"))
        assert recalled.splitlines()[0].endswith("I prefer German")
        assert "Rex" not in recalled
        assert "search_knowledge" not in world.model.requests[0].tools
