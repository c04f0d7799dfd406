"""Making the Slack app, and checking it."""

from collections.abc import AsyncIterator

from adapters.adapter import SetupError
from adapters.guide import Alternative, Diagnosis, Guide, ok, problem, warning
from adapters.slack.api import BOT_TOKEN_FIX, Api
from adapters.slack.manifests import AGENT_SCOPE, SCOPES, WITH_AGENT_VIEW, without_agent_view
from adapters.slack.settings import SlackSettings

OPTIONAL_SCOPES = {
    "files:write": "sending files and charts",
    "im:write": "the message shortcut, and messages to people who have not written first",
    "usergroups:read": "user groups in access lists and roles",
}
"""The scopes that an app can do without, and what is lost without each."""
REINSTALL = "under OAuth & Permissions, then reinstall the app."
GUESTS = "Slack's agent view needs a paid plan and shuts guests out. Make the app without it?"

STEPS = """\
1. At https://api.slack.com/apps, choose Create New App, then From a manifest, and paste the manifest above.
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
    finally:
        await api.close()
    if api.scopes is None:
        yield warning("the answer did not list the token's scopes", "Check api_url, and any proxy that drops headers.")
        return
    yield ok(
        "it has the agent view, which guests cannot use"
        if AGENT_SCOPE in api.scopes
        else f"it has no agent view ({AGENT_SCOPE}), so guests can use it"
    )
    missing = SCOPES - api.scopes - {AGENT_SCOPE}
    if needed := sorted(missing - OPTIONAL_SCOPES.keys()):
        yield problem(f"scopes are missing: {', '.join(needed)}", f"Add them {REINSTALL}")
    for scope in sorted(missing & OPTIONAL_SCOPES.keys()):
        yield warning(f"{scope} is missing, which is for {OPTIONAL_SCOPES[scope]}", f"Add it {REINSTALL}")
    if not missing:
        yield ok("it has all the scopes of its manifest")


GUIDE = Guide(
    steps=f"{WITH_AGENT_VIEW}\n{STEPS}",
    alternative=Alternative(question=GUESTS, steps=f"{without_agent_view()}\n{STEPS}"),
    examine=examine,
)
