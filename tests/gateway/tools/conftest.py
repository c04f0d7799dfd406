import pytest

from tests.gateway.world import table
from tests.platforms import mcp_server


class Demo:
    """The stand-in MCP server, as `[mcp.servers.demo]`."""

    def __init__(self, folder):
        self.log = folder / "calls.jsonl"

    def toml(self, **keys):
        return table("mcp.servers.demo", mcp_server.settings(self.log, **keys))

    @property
    def calls(self):
        return [(each["name"], each["arguments"]) for each in mcp_server.logged(self.log)]


@pytest.fixture
def demo(tmp_path):
    return Demo(tmp_path)
