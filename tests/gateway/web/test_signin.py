import re
import stat

import pytest
from starlette.routing import Route

from gateway.config.load import load_config
from gateway.policy import Policy
from gateway.web import signin
from gateway.web.admin_token import admin_token
from gateway.web.site import Site
from tests.gateway.world import ADMIN_TOKEN

BEARER = {"Authorization": f"Bearer {ADMIN_TOKEN}"}


async def fetch(world, path, method="GET", **keys):
    async with world.http.request(method, path.removeprefix(world.url), allow_redirects=False, **keys) as response:
        await response.read()
        return response


def cookie_of(response):
    return {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}


def link(world):
    return [line for line in world.log if "/signin?code=" in line][-1].split()[-1]


async def test_every_route_refuses_a_caller_who_is_not_signed_in(world):
    async with world.running():
        site = Site(world.store, Policy(load_config(world.config_file)), world.url)
        routes = [each for each in site.routes if isinstance(each, Route) and each.path != "/signin"]
        assert len(routes) >= 7
        name = cookie_of(await fetch(world, link(world)))["Cookie"].partition("=")[0]
        for route in routes:
            for headers in ({}, {"Authorization": "Bearer "}, {"Cookie": f"{name}=99999999999.{'0' * 64}"}):
                response = await fetch(world, route.path_format.format(id=1), min(route.methods), headers=headers)
                assert response.status == 401, route.path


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


async def test_the_public_url_is_known_and_gets_a_secure_cookie(world, monkeypatch):
    file = world.configure()
    file.write_text(file.read_text().replace("[http]", '[http]\npublic_url = "https://bot.example.com"'))
    monkeypatch.setattr(world, "configure", lambda _: file)
    headers = {"Host": "bot.example.com", "Origin": "https://bot.example.com"}
    async with world.running():
        response = await fetch(world, "/signin", "POST", data={"token": ADMIN_TOKEN}, headers=headers)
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
