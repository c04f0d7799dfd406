import anyio
import httpx2
import pytest

from gateway.cli.mcp import mcp
from gateway.common.errors import ConfigError
from tests.platforms.mcp_oauth import Authority
from tests.platforms.mcp_remote import RemoteServer


async def test_login_and_logout(pool, database, tmp_path, calls, monkeypatch, capsys):
    async with RemoteServer("http", calls) as server:
        Authority(server)
        config = tmp_path / "gatehouse.toml"
        shared = f'database = "{database}"\n' if database else ""
        config.write_text(f'{shared}[mcp.servers.notes]\ntype = "http"\nurl = "{server.origin}/mcp"\n')
        monkeypatch.setattr(
            "gateway.common.logs.start_logging", lambda level: None
        )  # it would replace pytest's handlers
        monkeypatch.setattr("webbrowser.open", lambda url: httpx2.get(url, follow_redirects=True))
        with pytest.raises(ConfigError, match="Use one of notes"):
            mcp("login", "note", config)

        await anyio.to_thread.run_sync(mcp, "login", "notes", config)
        printed = capsys.readouterr()
        assert f"{server.origin}/authorize?" in printed.err
        assert "Signed in to notes" in printed.out
        async with pool(notes=server.settings()) as servers:
            assert servers.problems() == {}

        await anyio.to_thread.run_sync(mcp, "logout", "notes", config)
        async with pool(notes=server.settings()) as servers:
            assert "sign-in" in servers.problems()["notes"]
