import re

from hypothesis import given
from hypothesis import strategies as st

from gateway.domain.tool_names import prefix, tool_name
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.mcp_server import logged, tool

ALLOWED = re.compile(r"[A-Za-z0-9_-]{1,64}")
names = st.text("ab_.- é", min_size=1, max_size=5) | st.text(min_size=1, max_size=90) | st.text("a_", min_size=38)


async def test_odd_names_become_distinct_stable_and_callable(pool, calls):
    own = ["page.read", "page_read", "Find All Pages", "x" * 70]
    runs = []
    for order in (own, own[::-1]):
        async with RemoteServer("http", calls, map(tool, order)) as server, pool(notes=server.settings()) as servers:
            reached = {}
            for each in servers.tools():
                await each.call({})
                reached[each.name] = logged(calls)[-1]["name"]
        runs.append(list(reached.items()))
    assert runs[0] == runs[1]
    assert sorted(reached.values()) == sorted(own)
    assert all(name.startswith("mcp__notes__") and ALLOWED.fullmatch(name) for name in reached)
    assert reached["mcp__notes__page_read"] == "page_read"


@given(st.sets(st.tuples(names, names), min_size=2, max_size=30))
def test_names_fit_and_never_collide(pairs):
    found = {tool_name(server, each): (prefix(server), each) for server, each in pairs}
    assert all(ALLOWED.fullmatch(name) for name in found)
    assert set(found.values()) == {(prefix(server), each) for server, each in pairs}


def test_a_name_cannot_pass_for_another_servers_or_tools():
    assert not tool_name("a", "b__c").startswith(prefix("a__b"))
    marked = tool_name("notes", "page.read")
    assert tool_name("notes", marked.removeprefix("mcp__notes__")) != marked
    assert prefix("筆記 1") != prefix("郵件 1")


async def test_an_untrusted_server_has_no_read_only_tools(pool, calls):
    async with RemoteServer("http", calls) as server, pool(notes=server.settings(trusted=False)) as servers:
        assert {each.read_only for each in servers.tools()} == {False}
