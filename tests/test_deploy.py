"""The files in deploy/, as far as they can be checked with no Docker engine and no running systemd."""

import asyncio
import json
import re
import shlex
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import aiohttp
import anyio
import pytest
import yaml
from yarl import URL

from gateway.app.daemon import CLOSE_SECONDS
from gateway.config.load import load_config
from gateway.outbound.sender import WIND_DOWN_SECONDS
from gateway.turns.scheduler import GRACE_SECONDS
from tests.gateway.world import ADMIN_TOKEN, World
from tests.platforms.loopback import spare_port
from tests.platforms.platform import AMY

ROOT = Path(__file__).parent.parent
DEPLOY = ROOT / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "")


def instruction(name):
    return re.findall(rf"^{name} +(.*)", DOCKERFILE, re.MULTILINE)


def compose(name):
    return yaml.safe_load((DEPLOY / name).read_text().replace("!reset", ""))


def test_the_image_copies_only_what_exists_and_is_let_through_and_runs_unprivileged():
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    let_through = [rule[1:] for rule in rules if rule.startswith("!")]
    sources = [each for line in instruction("COPY") if "--from" not in line for each in shlex.split(line)[:-1]]

    assert rules[0] == "*"
    assert {"adapters", "gates", "gateway", "requirements.txt"} <= {*sources}
    for source in sources:
        assert (ROOT / source).exists()
        assert any(fnmatch(source, rule) for rule in let_through), source
    assert instruction("USER") == ["10001:10001"]


def test_service_managers_wait_longer_than_the_daemon_takes_to_stop():
    unit = re.search(r"^TimeoutStopSec=(\d+)$", (DEPLOY / "gatehouse.service").read_text(), re.MULTILINE)
    container = compose("compose.yaml")["services"]["gatehouse"]["stop_grace_period"].removesuffix("s")
    for_mcp_servers_and_telemetry = 10

    needed = GRACE_SECONDS + WIND_DOWN_SECONDS + CLOSE_SECONDS + for_mcp_servers_and_telemetry
    assert min(int(unit[1]), int(container)) > needed


@pytest.mark.parametrize("file", ["container.toml", "container.postgres.toml"])
def test_a_containers_settings_load_and_its_ports_are_published_to_loopback_only(file, tmp_path, monkeypatch):
    (tmp_path / "gatehouse").mkdir()
    (tmp_path / "gatehouse/gatehouse.toml").write_text((DEPLOY / file).read_text())
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    daemons = [each for name, each in compose("compose.postgres.yaml")["services"].items() if name != "postgres"]

    for role in {each["environment"]["GATEHOUSE_ROLE"] for each in daemons}:
        monkeypatch.setenv("GATEHOUSE_ROLE", role)
        config = load_config()
        assert config.role == (role if "postgres" in file else "both")
    ports = [each.removeprefix("0.0.0.0:") for each in (config.http.listen, config.http.public_listen)]
    assert compose("compose.yaml")["services"]["gatehouse"]["ports"] == [f"127.0.0.1:{n}:{n}" for n in ports]
    assert [each.get("ports") for each in daemons] == [None, [], []]


def test_systemd_finds_no_fault_in_the_unit_and_little_exposure(program, tmp_path):
    unit = tmp_path / "gatehouse.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/gatehouse/bin/gatehouse", sys.executable))

    for check in (["verify", "--recursive-errors=no"], ["security", "--offline=true", "--threshold=20"]):
        ran = subprocess.run([program("systemd-analyze"), *check, unit], capture_output=True, text=True)
        assert (ran.returncode, unit.name in ran.stderr) == (0, False), ran.stderr


async def test_nginx_lets_a_signed_webhook_through_and_nothing_else(program, tmp_path):
    """Without TLS, which the fakes do not speak. Twilio signs the URL, so it must arrive as it was sent."""
    outside, public = (f"127.0.0.1:{spare_port()}" for _ in range(2))
    site = re.sub(r"(?m)^ *ssl_cert.*", "", (DEPLOY / "nginx.conf").read_text())
    site = site.replace("443 ssl", outside).replace("127.0.0.1:8751", public)
    folders = "".join(f"{each}_temp_path {each};" for each in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders}\n{site} }}"
    )
    (tmp_path / "gatehouse.local.toml").write_text(f'[http]\npublic_listen="{public}"\npublic_url="http://{outside}"')
    command = [program("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    nginx = await asyncio.create_subprocess_exec(*command)
    admin = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    paths = "/ /admin /metrics /healthz /api/messages /webhooks/../admin /webhooks/%2e%2e/admin /webhooks/sms%0a"

    try:
        async with World(tmp_path) as world, aiohttp.ClientSession(headers=admin) as http:
            sms = await world.add("sms")
            sms.webhook_url = f"http://{outside}/webhooks/sms"
            async with world.running():
                await world.poll((tmp_path / "pid").exists)
                await sms.reply(await sms.say(AMY, "through the proxy"), "Heard: through the proxy")
                for method in ("GET", "POST"):
                    for path in paths.split():
                        async with http.request(method, URL(f"http://{outside}{path}", encoded=True)) as response:
                            assert (path, response.status, "nginx" in await response.text()) == (path, 404, True)
                assert (await http.get(sms.webhook_url)).status == 403

                health_check = json.loads(instruction("HEALTHCHECK")[0].partition(" CMD ")[2])
                script = health_check[2].replace("8750", world.listen.partition(":")[2])
                await anyio.run_process([sys.executable, "-c", script])
            assert (await anyio.run_process([sys.executable, "-c", script], check=False)).returncode == 1
    finally:
        nginx.terminate()
        await nginx.wait()
