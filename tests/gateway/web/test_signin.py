import re
import stat

import pytest

from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from gateway.web import signin
from gateway.web.admin_token import admin_token
from tests.gateway.world import ADMIN_TOKEN
from tests.platforms.loopback import spare_port

BEARER = {"Authorization": f"Bearer {ADMIN_TOKEN}"}


async def fetch(world, path, method="GET", **keys):
    async with world.http.request(method, path.removeprefix(world.url), allow_redirects=False, **keys) as response:
        await response.read()
        return response


def cookie_of(response):
    return {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}


def link(world):
    return [line for line in world.log if "/signin?code=" in line][-1].split()[-1]


def with_http(world, monkeypatch, keys, extra=""):
    file = world.configure(extra)
    file.write_text(file.read_text().replace("[http]", f"[http]\n{keys}"))
    monkeypatch.setattr(world, "configure", lambda _: file)


def guarded_routes(world):
    """From the router that the daemon serves, so that a route which is added later is tried too."""
    served = world.daemon._listener._site._app.routes
    routes = [each for each in served if not each.path.startswith(("/signin", "/signout", "/static"))]
    assert {"/", "/admin", "/admin/messages/{id:row}/release"} <= {each.path for each in routes}
    return [(min(each.methods), re.sub("{.*?}", "1", each.path)) for each in routes]


async def test_every_route_refuses_a_caller_who_is_not_signed_in_and_every_post_one_from_another_page(world):
    async with world.running():
        cookie = cookie_of(await fetch(world, link(world)))
        forged = {"Cookie": f"{cookie['Cookie'].partition('=')[0]}=99999999999.{'0' * 64}"}
        for method, path in guarded_routes(world):
            for headers in ({}, {"Authorization": "Bearer "}, forged):
                assert (await fetch(world, path, method, headers=headers)).status == 401, path
            if method == "POST" and not path.startswith("/api/"):
                assert (await fetch(world, path, method, headers=cookie)).status == 403, path
        for path in ("/admin/messages/", "/api/messages/"):
            assert (await fetch(world, path + "9" * 5000)).status == 404


async def test_outsiders_reach_only_the_public_routes_even_with_the_token(world, monkeypatch):
    public = f"127.0.0.1:{spare_port()}"
    key = "a-key-for-the-api-0123456789"
    keys = f'public_listen = "{public}"\npublic_url = "https://bot.example.com"'
    with_http(world, monkeypatch, keys, f'api.keys.phone = "{key}"')
    ways = [
        (f"http://{public}", {}),
        (world.url, {"Host": "bot.example.com"}),
        (world.url, {"X-Forwarded-For": "192.0.2.7"}),
    ]
    async with world.running():
        private = [each for each in guarded_routes(world) if not each[1].startswith("/api/")]
        for url, via in ways:
            for method, path in [*private, ("GET", link(world).removeprefix(world.url)), ("POST", "/signin")]:
                refused = await fetch(world, url + path, method, headers=BEARER | via)
                assert (refused.status, "not served at this" in await refused.text()) == (404, True), path
            assert (await fetch(world, f"{url}/readyz", headers=via)).status == 200
            assert "No such channel" in await (await fetch(world, f"{url}/webhooks/x", "POST", headers=via)).text()
            headers = via | {"Authorization": f"Bearer {key}"}
            answer = await fetch(world, f"{url}/api/messages", "POST", data="hello", headers=headers)
            assert (await answer.json())["url"].startswith("https://bot.example.com/api/messages/")
        assert (await fetch(world, "/admin", headers=BEARER)).status == 200


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (f'admins.Admin = "{"a" * 20}"', "choose another"),
        (f'admins.amy = "{ADMIN_TOKEN}"', "one of them has"),
        ('admins.amy = "short"', "shorter than 20"),
        (f'admins.amy = "{"k" * 20}"', "api.keys: one of them is"),
    ],
)
async def test_an_admins_token_must_tell_who_it_is(world, monkeypatch, keys, cause):
    with_http(world, monkeypatch, keys, f'api.keys.phone = "{"k" * 20}"')
    with pytest.raises(ConfigError, match=cause):
        load_config(world.config_file)


async def test_the_link_works_once_and_its_cookie_outlives_a_restart_but_not_the_token(world, monkeypatch):
    async with world.running():
        signed_in = await fetch(world, link(world))
        assert (await fetch(world, link(world))).status == 401
    assert re.search("HttpOnly.*SameSite=lax", signed_in.headers["Set-Cookie"])
    monkeypatch.setattr(signin, "LINK_SECONDS", -1)
    async with world.running():
        assert (await fetch(world, link(world))).status == 401
        page = await fetch(world, "/", headers=cookie_of(signed_in))
    assert page.status == 200
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert ADMIN_TOKEN not in "".join(world.log)
    monkeypatch.setattr("tests.gateway.world.ADMIN_TOKEN", "another-token")
    async with world.running():
        assert (await fetch(world, "/", headers=cookie_of(signed_in))).status == 401


async def test_signing_out_from_an_outdated_page_ends_the_session_for_every_copy_of_its_cookie(world):
    async with world.running():
        cookie, other = [cookie_of(await fetch(world, "/signin", "POST", data={"token": ADMIN_TOKEN})) for _ in "ab"]
        assert cookie["Cookie"].partition("=")[2].encode() not in world.on_disk()
        foreign = await fetch(world, "/signout", "POST", headers=cookie | {"Origin": "http://127.0.0.1:1"})
        assert (foreign.status, (await fetch(world, "/admin", headers=cookie)).status) == (403, 200)
        for _ in range(2):
            assert (await fetch(world, "/signout", "POST", headers=cookie)).status == 204
        assert [(await fetch(world, "/admin", headers=each)).status for each in (cookie, other)] == [401, 200]


async def test_other_hosts_other_origins_and_posts_without_the_pages_token_are_refused(world):
    async with world.running():
        cookie = cookie_of(await fetch(world, "/signin", "POST", data={"token": f" {ADMIN_TOKEN}\n"}))
        token = re.search('csrf-token" content="(.*?)"', await (await fetch(world, "/", headers=cookie)).text())[1]
        own = cookie | {"X-CSRF-Token": token, "Origin": world.url}
        for status, headers in [
            (403, cookie),
            (403, own | {"Origin": "http://127.0.0.1:1"}),
            (403, own | {"Origin": "null"}),
            (421, own | {"Host": "rebound.example", "Origin": "http://rebound.example"}),
            (421, own | {"Host": "["}),
            (200, own),
        ]:
            assert (await fetch(world, "/web/messages", "POST", data="hello", headers=headers)).status == status
        assert len(world.records()) == 1


async def test_signing_in_returns_to_the_page_with_its_query(world):
    wanted = "/admin/messages?words=a%26b+%23%C3%BC&state=held"
    async with world.running():
        form = (await fetch(world, wanted, headers={"Accept": "text/html"})).headers["Location"]
        [action] = re.findall(r'action="\.(.*?)"', await (await fetch(world, form)).text())
        signed_in = await fetch(world, action, "POST", data={"token": ADMIN_TOKEN})
    assert signed_in.headers["Location"] == f".{wanted}"


async def test_the_public_url_is_known_and_gets_a_secure_cookie(world, monkeypatch):
    with_http(world, monkeypatch, 'public_url = "https://bot.example.com/bot"\nremote_admin = true')
    headers = {"Host": "bot.example.com", "Origin": "https://bot.example.com"}
    async with world.running():
        response = await fetch(
            world, "/signin?next=//example.net", "POST", data={"token": ADMIN_TOKEN}, headers=headers
        )
        page = await (await fetch(world, "/admin", headers=headers | cookie_of(response))).text()
    assert response.headers["Location"] == "./"
    assert 'href="/bot/admin/messages"' in page
    assert "Secure" in response.headers["Set-Cookie"]


@pytest.mark.parametrize("guess", [{"data": {"token": "wröng"}}, {"headers": {"Authorization": "Bearer wrong"}}])
async def test_guessing_is_cut_short(world, guess):
    async with world.running():
        path = "/signin" if "data" in guess else "/web/messages"
        statuses = [(await fetch(world, path, "POST", **guess)).status for _ in range(11)]
        assert statuses == [401] * 10 + [429]
        assert (await fetch(world, "/", headers=BEARER)).status == 429


def test_a_generated_token_is_private_and_lasts(tmp_path):
    (file := tmp_path / "gatehouse.toml").write_text('data_dir = "."')
    token = admin_token(load_config(file))
    assert len(token) > 40
    assert admin_token(load_config(file)) == token
    assert stat.S_IMODE((tmp_path / "token").stat().st_mode) == 0o600
