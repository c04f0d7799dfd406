import pytest

from gateway.web.guard import Guard
from gateway.web.refusal import RefusalError
from gateway.web.settings import HttpSettings


@pytest.mark.parametrize(
    ("listen", "host", "known"),
    [
        ("127.0.0.1:8750", "LocalHost:9000", True),
        ("127.0.0.1:8750", "[::1]:8750", True),
        ("127.0.0.1:8750", "192.0.2.7:8750", False),
        ("127.0.0.1:8750", "localhost.example:8750", False),
        ("127.0.0.1:8750", "", False),
        ("0.0.0.0:8750", "192.0.2.7:8750", True),
        ("[::]:8750", "[2001:db8::7]:8750", True),
        ("0.0.0.0:8750", "rebound.example:8750", False),
    ],
)
async def test_which_hosts_are_ours(listen, host, known):
    reached = []

    async def app(scope, receive, send):
        reached.append(scope["state"]["base_url"])

    checking = Guard(app, HttpSettings(listen=listen))(
        {"type": "http", "headers": [(b"host", host.encode())]}, None, None
    )
    if known:
        await checking
    else:
        with pytest.raises(RefusalError, match="host name"):
            await checking
    assert reached == [f"http://{host.lower()}"] * known
