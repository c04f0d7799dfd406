import json
import re
from pathlib import Path

from slack_sdk import WebClient

ROOT = Path(__file__).parents[3]
MANIFEST = json.loads((ROOT / "adapters/slack/manifest.json").read_text())
SOURCE = "".join(path.read_text() for path in (ROOT / "adapters/slack").glob("*.py"))
GRANTED = set(MANIFEST["oauth_config"]["scopes"]["bot"])

CHATS = ("channels", "groups", "im", "mpim")
HISTORY, READ = ({f"{chat}:{right}" for chat in CHATS} for right in ("history", "read"))
METHODS = {
    "agents.sessions.setStatus": {"chat:write"},
    "apps.connections.open": set(),  # it takes the app-level token
    "auth.test": set(),
    "chat.delete": {"chat:write"},
    "chat.postMessage": {"chat:write"},
    "chat.update": {"chat:write"},
    "conversations.history": HISTORY,
    "conversations.info": READ,
    "conversations.replies": HISTORY,
    "files.info": {"files:read"},
    "reactions.add": {"reactions:write"},
    "reactions.remove": {"reactions:write"},
    "usergroups.list": {"usergroups:read"},
    "users.conversations": READ,
    "users.info": {"users:read"},
}
EVENTS = {f"message.{chat}": {f"{chat}:history"} for chat in CHATS}
EVENTS |= {"app_mention": {"app_mentions:read"}, "agent_session_stopped": {"assistant:write"}}
EVENTS |= {"reaction_added": {"reactions:read"}, "reaction_removed": {"reactions:read"}}
EVENTS |= {"channel_deleted": {"channels:read"}, "group_deleted": {"groups:read"}}
FEATURES = {"agent_view": {"assistant:write"}, "slash_commands": {"commands"}}


def test_the_manifest_grants_what_the_adapter_uses_and_no_more():
    called = {name for name in re.findall(r'"(\w+(?:\.\w+)+)"', SOURCE) if hasattr(WebClient, name.replace(".", "_"))}
    assert called == set(METHODS)
    assert set(FEATURES) <= set(MANIFEST["features"])
    assert set().union(*METHODS.values(), *EVENTS.values(), *FEATURES.values()) == GRANTED


def test_the_manifest_subscribes_to_what_the_adapter_listens_for():
    subscribed = set(MANIFEST["settings"]["event_subscriptions"]["bot_events"])
    assert subscribed == set(EVENTS)
    assert {name.partition(".")[0] for name in subscribed} == set(re.findall(r'\.event\("(\w+)"\)', SOURCE))
