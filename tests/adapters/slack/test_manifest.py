import json
import re
from pathlib import Path

from slack_sdk import WebClient

from adapters.slack.manifests import without_agent_view
from tests.platforms.slack_tiers import PER_MINUTE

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
    "assistant.threads.setSuggestedPrompts": {"assistant:write"},
    "chat.appendStream": {"chat:write"},
    "chat.postEphemeral": {"chat:write"},
    "chat.startStream": {"chat:write"},
    "chat.stopStream": {"chat:write"},
    "conversations.members": READ,
    "conversations.open": {"im:write"},
    "files.completeUploadExternal": {"files:write"},
    "files.getUploadURLExternal": {"files:write"},
    "views.open": set(),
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
    "users.list": {"users:read"},
    "users.info": {"users:read"},
}
EVENTS = {f"message.{chat}": {f"{chat}:history"} for chat in CHATS}
EVENTS |= {"app_mention": {"app_mentions:read"}, "agent_session_stopped": {"assistant:write"}}
EVENTS |= {"reaction_added": {"reactions:read"}, "reaction_removed": {"reactions:read"}}
EVENTS |= {"channel_deleted": {"channels:read"}, "group_deleted": {"groups:read"}}
EVENTS |= {"app_home_opened": set()}
FEATURES = {"shortcuts": {"commands"}, "agent_view": {"assistant:write"}, "slash_commands": {"commands"}}


def test_the_manifest_grants_what_the_adapter_uses_and_no_more():
    called = {name for name in re.findall(r'"(\w+(?:\.\w+)+)"', SOURCE) if hasattr(WebClient, name.replace(".", "_"))}
    assert called == set(METHODS) == set(PER_MINUTE)
    assert set(FEATURES) <= set(MANIFEST["features"])
    assert set().union(*METHODS.values(), *EVENTS.values(), *FEATURES.values()) == GRANTED


def test_the_manifest_subscribes_to_what_the_adapter_listens_for():
    subscribed = set(MANIFEST["settings"]["event_subscriptions"]["bot_events"])
    assert subscribed == set(EVENTS)
    assert {name.partition(".")[0] for name in subscribed} == set(re.findall(r'\.event\("(\w+)"\)', SOURCE))


def test_the_manifest_for_guests_lacks_only_the_agents_parts():
    plain = json.loads(without_agent_view())
    assert set(MANIFEST["features"]) - set(plain["features"]) == {"agent_view"}
    assert GRANTED - set(plain["oauth_config"]["scopes"]["bot"]) == {"assistant:write"}
    events = plain["settings"]["event_subscriptions"]["bot_events"]
    assert set(EVENTS) - set(events) == {"agent_session_stopped", "app_home_opened"}
