"""The app's manifest, with the agent view and without. Guests cannot use an app that has it."""

import json
from pathlib import Path

AGENT_SCOPE = "assistant:write"
AGENT_EVENTS = ("agent_session_stopped", "app_home_opened")

WITH_AGENT_VIEW = Path(__file__).with_name("manifest.json").read_text(encoding="utf-8")
SCOPES = frozenset(json.loads(WITH_AGENT_VIEW)["oauth_config"]["scopes"]["bot"])


def without_agent_view() -> str:
    manifest = json.loads(WITH_AGENT_VIEW)
    del manifest["features"]["agent_view"]
    manifest["oauth_config"]["scopes"]["bot"].remove(AGENT_SCOPE)
    for event in AGENT_EVENTS:
        manifest["settings"]["event_subscriptions"]["bot_events"].remove(event)
    return json.dumps(manifest, indent=2) + "\n"
