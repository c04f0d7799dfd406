import pytest
from pydantic import ValidationError

from gateway.agent.mcp.settings import McpSettings, ServerSettings

URL = "https://example.com/mcp"
HTTP, RUN = {"type": "http", "url": URL}, {"command": "run"}


@pytest.mark.parametrize(
    ("servers", "fix"),
    [
        ({"a": {"url": URL}}, "a url needs a type"),
        ({"a": {}}, "add the command"),
        ({"a": {"type": "http"}}, "needs a url"),
        ({"a": {"type": "ws", "url": URL}}, "starts with wss://"),
        ({"a": {"type": "http", "url": "http://host:port"}}, "needs a url"),
        ({"a": HTTP | RUN}, "are not for type"),
        ({"a": RUN | {"headers": {"A": "b"}}}, "keys in env"),
        ({"a": HTTP | {"headers": {"A": "b\r\nC: d"}}}, "one line of ASCII"),
        ({"a": HTTP | {"oauth": {"grant": "client_credentials"}}}, "needs client_id, client_secret and issuer"),
        ({"a": HTTP | {"oauth": {"client_id": "a", "client_secret": "b"}}}, "issuer"),
        ({"my.notes": RUN, "my_notes": RUN}, "rename one"),
        ({"Telegram": RUN | {"channel": True}}, "name of the channel telegram"),
        ({"api": RUN | {"channel": True}}, "name of the channel api"),
        ({"a:b": RUN | {"channel": True}}, "lower-case letters"),
    ],
)
def test_a_mistake_is_told_with_its_fix(servers, fix):
    with pytest.raises(ValidationError, match=fix):
        McpSettings(servers=servers)


def test_an_entry_is_taken_as_people_write_it():
    oauth = {"clientId": 12, "callbackPort": 3118, "scopes": "read write"}
    server = ServerSettings(type="Streamable-HTTP", url=URL, headers={"X-Key": " sesame\n"}, oauth=oauth)
    assert (server.type, server.oauth.client_id, server.oauth.scopes) == ("http", "12", ("read", "write"))
    assert server.headers["X-Key"].get_secret_value() == "sesame"
    assert "sesame" not in repr(server)


def test_a_server_never_brings_its_access_list_to_another_channel():
    servers = {"slack": RUN | {"allow": "*"}, "off": RUN | {"channel": False}, "alerts": RUN}
    access = McpSettings(servers=servers).channel_access
    assert list(access) == ["alerts"]
    assert not access["alerts"].allow
