"""Remembers how each MCP server described its tools, so that a change is noticed, also across a restart."""

from collections.abc import Mapping

from sqlalchemy import select

from gateway.store.repository import Repository
from gateway.store.schema.tools import tool_descriptions

MOST_FOR_A_SERVER = 10_000


class ToolDescriptions(Repository):
    def compare_and_keep(self, server: str, descriptions: Mapping[str, str]) -> list[str]:
        """Returns the tools whose description differs from the one last seen.

        A tool that has left the list is remembered, so that it cannot come back changed as if it were new.
        """
        of_server = tool_descriptions.c.server == server
        known = {row.tool: row.digest for row in self.db.execute(select(tool_descriptions).where(of_server))}
        digests = {tool: self.keys.digest("description", text) for tool, text in descriptions.items()}
        changed = [tool for tool, digest in digests.items() if known.get(tool, digest) != digest]
        for tool in changed:
            row = tool_descriptions.update().where(of_server, tool_descriptions.c.tool == tool)
            self.db.execute(row.values(digest=digests[tool]))
        new = [{"server": server, "tool": tool, "digest": digests[tool]} for tool in digests if tool not in known]
        if new := new[: max(MOST_FOR_A_SERVER - len(known), 0)]:
            self.db.execute(tool_descriptions.insert(), new)
        return changed
