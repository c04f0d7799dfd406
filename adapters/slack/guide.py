"""Making the Slack app, and checking it."""

import json
from collections.abc import AsyncIterator
from pathlib import Path

from adapters.adapter import SetupError
from adapters.guide import Diagnosis, Guide, ok, problem, warning
from adapters.slack.api import BOT_TOKEN_FIX, Api
from adapters.slack.settings import SlackSettings

MANIFEST = Path(__file__).with_name("manifest.json").read_text(encoding="utf-8")
SCOPES = frozenset(json.loads(MANIFEST)["oauth_config"]["scopes"]["bot"])
OPTIONAL_SCOPES = {"assistant:write": "the agent pane", "usergroups:read": "user groups in access lists and roles"}
"""The scopes that not every plan has, and what is lost without each."""
REINSTALL = "under OAuth & Permissions, then reinstall the app."

STEPS = f"""\
{MANIFEST}
1. At https://api.slack.com/apps, choose Create New App, then From a manifest, and paste the manifest above.
   If your plan has no agent features, first remove agent_view, assistant:write and agent_session_stopped.
2. Under Install App, install it. The Bot User OAuth Token (xoxb-) is SLACK_BOT_TOKEN.
3. Under Basic Information, generate an app-level token with the scope connections:write (xapp-): SLACK_APP_TOKEN.
4. Under Event Subscriptions, turn on Delayed Events."""


async def examine(settings: SlackSettings, webhook_url: str) -> AsyncIterator[Diagnosis]:
    api = Api(settings)
    try:
        if not (me := await api.call("auth.test")).get("bot_id"):
            raise SetupError(f"Slack's token is not a bot's token: {BOT_TOKEN_FIX}")
        yield ok(f"signed in as {me.get('user', me['user_id'])} in {me.get('team', me['team_id'])}")
        if settings.app_token:
            # This only hands out an address. A socket opened on it would take events from the daemon.
            await api.call("apps.connections.open", token=settings.app_token.get_secret_value())
            yield ok("the app token works for Socket Mode")
        elif not webhook_url.startswith("https://"):
            yield problem("events over HTTP need a public HTTPS address", "Set [http] public_url, or use app_token.")
        # A token's scopes are listed only in a header, which `call` does not return.
        headers = {name.lower(): value for name, value in (await api.client.auth_test()).headers.items()}
    finally:
        await api.close()
    if (granted := headers.get("x-oauth-scopes")) is None:
        yield warning("the answer did not list the token's scopes", "Check api_url, and any proxy that drops headers.")
        return
    missing = SCOPES - {scope.strip() for scope in granted.split(",")}
    if needed := sorted(missing - OPTIONAL_SCOPES.keys()):
        yield problem(f"scopes are missing: {', '.join(needed)}", f"Add them {REINSTALL}")
    for scope in sorted(missing & OPTIONAL_SCOPES.keys()):
        yield warning(
            f"{scope} is missing, which is for {OPTIONAL_SCOPES[scope]}", f"If your plan has it, add it {REINSTALL}"
        )
    if not missing:
        yield ok(f"it has all {len(SCOPES)} scopes of the manifest")


GUIDE = Guide(steps=STEPS, examine=examine)
