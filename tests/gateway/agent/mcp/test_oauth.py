import base64

import anyio
import httpx2
import pytest

from gateway.agent.mcp.encrypted_file import EncryptedFile
from gateway.agent.mcp.oauth import Credentials
from gateway.agent.mcp.settings import ServerSettings
from gateway.common.errors import ConfigError, GatehouseError
from gateway.common.keys import Keys
from tests.platforms.loopback import spare_port
from tests.platforms.mcp_oauth import Authority
from tests.platforms.mcp_remote import RemoteServer
from tests.platforms.mcp_server import logged


@pytest.fixture(autouse=True)
def browser(monkeypatch):
    monkeypatch.setattr("webbrowser.open", lambda url: httpx2.get(url, follow_redirects=True))


def credentials(settings, store):
    return Credentials("notes", ServerSettings(**settings), store)


def robot(server, secret):
    oauth = {"grant": "client_credentials", "client_id": "robot", "client_secret": secret, "issuer": server.origin}
    return server.settings(oauth=oauth)


@pytest.mark.parametrize("transport", ["http", "sse"])
async def test_a_sign_in_reaches_the_running_pool_is_refreshed_and_lasts(pool, store, calls, transport, eventually):
    async with RemoteServer(transport, calls) as server:
        authority = Authority(server)
        async with pool(notes=server.settings()) as servers:
            assert "gatehouse mcp login notes" in servers.problems()["notes"]
            await credentials(server.settings(), store).login()
            await eventually(servers.tools)
            authority.access.clear()
            assert not (await servers.call("notes__update", key="jam")).failed
        async with pool(notes=server.settings()) as servers:
            assert servers.problems() == {}
    assert authority.grants == ["authorization_code", "refresh_token"]
    assert len(logged(calls)) == 1
    file = store.path.with_name("mcp-tokens")
    assert file.stat().st_mode & 0o777 == 0o600
    for token in authority.access | authority.refresh:
        assert token.encode() not in file.read_bytes() + base64.b64decode(file.read_bytes())


async def test_a_known_client_signs_in_on_its_port_and_signs_out(pool, store, calls):
    port = spare_port()
    async with RemoteServer("http", calls) as server:
        authority = Authority(server)
        settings = server.settings(oauth={"clientId": "known", "callbackPort": port, "scopes": "read"})
        await credentials(settings, store).login()
        asked = [authority.asked[key] for key in ("client_id", "redirect_uri", "scope")]
        assert asked == ["known", f"http://localhost:{port}/callback", "read"]
        async with pool(notes=settings) as servers:
            assert not (await servers.call("notes__lookup", key="jam")).failed
            assert await credentials(settings, store).logout()
            refused = await servers.call("notes__lookup", key="jam")
    assert "gatehouse mcp login notes" in refused.text
    assert refused.text.endswith("The call was not made.")
    assert not authority.refresh


async def test_a_declined_sign_in_is_a_plain_error(store, calls):
    async with RemoteServer("http", calls) as server:
        Authority(server).consents = False
        with pytest.raises(GatehouseError, match="access_denied"):
            await credentials(server.settings(), store).login()


async def test_client_credentials_need_no_person(pool, store, calls):
    async with RemoteServer("http", calls) as server:
        authority = Authority(server)
        async with pool(notes=robot(server, "robot-secret"), wrong=robot(server, "mistyped")) as servers:
            authority.access.clear()
            assert not (await servers.call("notes__lookup", key="jam")).failed
            assert list(servers.problems()) == ["wrong"]
            assert "check its oauth settings" in servers.problems()["wrong"]
        with pytest.raises(ConfigError, match="needs no sign-in"):
            await credentials(robot(server, "robot-secret"), store).login()
    assert authority.grants == ["client_credentials"] * 2


async def test_only_one_writer_wins_and_values_expire(tmp_path):
    keys, won = Keys(), []

    async def claim(value):
        if await EncryptedFile(tmp_path / "file", keys).compare_and_set("key", None, value, None):
            won.append(value)

    async with anyio.create_task_group() as tasks:
        for value in "abcdef":
            tasks.start_soon(claim, value)
    file = EncryptedFile(tmp_path / "file", keys)
    assert [await file.get("key")] == won
    assert await EncryptedFile(tmp_path / "file", Keys()).get("key") is None
    await file.set("key", "brief", ttl=0)
    assert await file.get("key") is None
