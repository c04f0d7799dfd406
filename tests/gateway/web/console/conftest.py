import warnings

import pytest
from authlib.deprecate import AuthlibDeprecationWarning
from playwright.async_api import async_playwright

from gateway.runtime.cancel import stop_messages
from gateway.store.browsing import Search
from tests.gateway.agent.tools.conftest import Demo
from tests.gateway.web.browser import new_context
from tests.gateway.web.console.desk import Desk
from tests.gateway.world import World, table
from tests.platforms.loopback import until
from tests.platforms.model import echo

with warnings.catch_warnings(action="ignore", category=AuthlibDeprecationWarning):  # it uses Authlib's older JOSE
    from oidc_provider_mock import User, run_server_in_thread

STAFF = [
    User(sub="ada", claims={"email": "Ada@example.com", "email_verified": True}),
    User(sub="otto", claims={"email": "otto@example.com", "email_verified": True, "groups": ["On Call"]}),
    User(sub="aud", claims={"email": "aud@audit.example", "email_verified": True}),
    User(sub="pretender", claims={"email": "ada@example.com", "email_verified": False}),
]
SETTINGS = """
[gates.rate]
per_minute = 0
[prices."openai-chat:fake"]
input = 1000
output = 1000
[roles.hr]
users = ["slack:U0000"]
"""


@pytest.fixture(scope="module")
async def shared_desk(tmp_path_factory, program):
    folder = tmp_path_factory.mktemp("console")
    demo = Demo(folder)
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread(user_claims=STAFF) as provider:
        patch.setattr("gateway.runtime.config_watcher.POLL_SECONDS", 0.1)
        patch.setattr("gateway.knowledge.indexer.SCAN_SECONDS", 1)
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")  # the provider is Authlib's too, and has no certificate
        async with World(folder) as world, demo.server, async_playwright() as playwright:
            slack = await world.add("slack")
            roles = {"admin": "ada@example.com", "approver": "group:on call", "auditor": "*@audit.example"}
            client = {"issuer": f"http://localhost:{provider.server_port}", "client_id": "id", "client_secret": "s"}
            browser = await playwright.chromium.launch(executable_path=program("chromium"))
            oidc = table("http.oidc", client | roles)
            async with world.running(SETTINGS + demo.toml() + oidc):
                desk = Desk(world, slack, demo, browser, await new_context(browser))
                await desk.sign_in()
                yield desk
                await browser.close()


@pytest.fixture
async def desk(shared_desk):
    """Each test leaves the file as it found it, and nothing open."""
    desk = shared_desk
    original = desk.world.config_file.read_text()
    yield desk
    for page in desk.context.pages:
        await page.close()
    desk.model.script.clear()
    desk.model.default = echo

    def clear(tx):
        for state in ("open", "held"):
            stop_messages(tx, [each.id for each in tx.browsing.page(Search(state=state), limit=1000).records])
        for alert in tx.alerts.newest_first():
            tx.alerts.remove(alert.id)
        for example_id in tx.redaction_examples.all():
            tx.redaction_examples.remove(example_id)

    await desk.world.store.run(clear)
    if desk.world.config_file.read_text() != original:
        before = desk.applied
        await desk.edit_file(original)
        await until(lambda: desk.applied > before)
    faults = desk.faults[:]
    desk.faults.clear()
    assert not faults
