"""Finds rules and chat settings that are valid by themselves, but can never work in this configuration."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from gates.chats import is_name
from gates.redaction.entities import BUILT_IN
from gates.rules.comparisons import Comparison
from gates.rules.condition import Condition
from gates.rules.settings import Rule
from gateway.agent.settings import FIRST_RUN_MODEL
from gateway.config.chat_agents import agents_from
from gateway.config.model import SIGNED_IN_CHANNELS, Config
from gateway.config.origin import Key

Problem = tuple[Key, str]
_ID_FORMS = {
    ("slack", "chat_id"): ("[CDG][A-Z0-9]+", "C0123ABCD"),
    ("slack", "user_id"): ("[UWB][A-Z0-9]+", "U0123ABCD"),
    ("telegram", "chat_id"): (r"-?\d+", "-1001234567890"),
    ("telegram", "user_id"): (r"-?\d+", "12345678"),
    ("discord", "chat_id"): (r"\d+", "1122334455667788990"),
    ("discord", "user_id"): (r"\d+", "1122334455667788990"),
}
_PARTS = {"message": ("message", "transcript", "file", "quote"), "reply": ("reply",), "tool_result": ("tool_result",)}


def problems_in(config: Config) -> Iterator[Problem]:
    """Each with its key in the whole file."""
    for index, rule in enumerate(config.gates.rules):
        yield from ((("gates", "rules", index, *key), words) for key, words in rule_problems(config, rule))
    for index, tool_rule in enumerate(config.tools.rules):
        for words in _impossible(config, tool_rule.condition) if tool_rule.condition else ():
            yield ("tools", "rules", index, "when"), words
    for chat in config.chats:
        yield from ((("chats", chat, *key), words) for key, words in chat_problems(config, chat))
    for name, schedule in config.schedules.items():
        own = next((each for key, each in config.chats.items() if key == schedule.chat), None)
        if own and own.agent and schedule.agent and schedule.agent not in agents_from(config, own.agent):
            words = f"that chat is kept to {own.agent}: add {schedule.agent} to that agent's passes_to, or remove this"
            yield ("schedules", name, "agent"), words


def rule_problems(config: Config, rule: Rule) -> list[Problem]:
    """Each with its key within the rule."""
    problems: list[Problem] = [(("when",), words) for words in _impossible(config, rule.condition, rule)]
    for key in ("chats", "except_chats"):
        problems += [((key,), words) for each in getattr(rule, key) if (words := _wrong_chat(config, each))]
    if both := set(rule.chats) & set(rule.except_chats):
        problems.append((("except_chats",), f"{min(both)} is in `chats` too: remove one"))
    if "tool" in rule.condition.reads and "tool_result" not in rule.on:
        problems.append((("when",), 'only a tool\'s result has a `tool`: add on = ["tool_result"]'))
    if rule.condition.reads & {"attachments", "voice"} and "message" not in rule.on:
        problems.append((("when",), "only a message has `attachments` and `voice`: remove that, or correct `on`"))
    return problems


def chat_problems(config: Config, key: str) -> Iterator[Problem]:
    """Each with its key within the table of the chat that `key` names."""
    chat = config.chats[key]
    if words := _wrong_chat(config, key):
        yield (), words
    if chat.agent and chat.agent not in config.roster:
        yield ("agent",), _no_such("agent", chat.agent, config.roster)
    if chat.name and sum(each.name == chat.name for each in config.chats.values()) > 1:
        yield ("name",), f"two chats are named {chat.name}: rename one"
    for name in chat.knowledge or ():
        if name not in config.knowledge:
            yield ("knowledge",), _no_such("knowledge collection", name, config.knowledge)
    for name, treatment in chat.treat.items():
        if (treatment != "leave" or name not in BUILT_IN) and (words := _wrong_type(config, name)):
            yield ("treat", name), words


def judge_warnings(config: Config) -> list[str]:
    judged = [rule.name for rule in config.gates.rules if rule.about and rule.enabled]
    if not judged or config.model.for_agent(config.judge.model).name != FIRST_RUN_MODEL:
        return []
    return [
        f"The judge of {', '.join(judged)} is the small first-run model, which cannot do that job: nearly every text "
        'that it is asked about will be held. Set [model], or name a judge, as in [judge] model = "ollama:qwen3".'
    ]


def _impossible(config: Config, condition: Condition, rule: Rule | None = None) -> Iterator[str]:
    """Comparisons that always give the same answer."""
    channels = {each.value for each in condition.comparisons if each.variable == "channel"}
    only_channel = min(channels) if len(channels) == 1 and condition.is_plain_conjunction else ""
    for comparison in condition.comparisons:
        if words := _wrong_value(config, comparison, only_channel, rule):
            yield words


def _wrong_value(config: Config, comparison: Comparison, channel: str, rule: Rule | None) -> str:
    value = comparison.value
    match comparison.variable:
        case "channel" if value.startswith("#"):
            return f'`channel` is the platform, such as "slack": {_by_name(value, rule)}'
        case "channel" if value not in _channels(config):
            return _no_such("channel", value, _channels(config))
        case "role" | "roles" if value not in (roles := {"member", "guest", *config.roles}):
            return _no_such("role", value, roles)
        case "findings":
            return _wrong_type(config, value)
        case "chat":
            return _wrong_chat(config, value)
        case "chat_id" if value.startswith("#"):
            return f"`chat_id` is an id: {_by_name(value, rule)}"
        case "chat_id" | "user_id" if value:
            return _wrong_id(config, comparison.variable, value, channel)
        case "agent" if value not in config.roster:
            return _no_such("agent", value, config.roster)
        case "part" if rule and value not in (parts := [part for each in rule.on for part in _PARTS[each]]):
            return _no_such("part that this rule's `on` covers", value, parts)
        case "attachments.kind" if value not in (kinds := ("audio", "image", "file")):
            return _no_such("kind of attachment", value, kinds)
    return ""


def _by_name(name: str, rule: Rule | None) -> str:
    return f'for a chat by its name, write chat == "{name}"' if rule else "compare chat_id with the chat's id"


def _wrong_type(config: Config, name: str) -> str:
    types = config.gates.redact.types
    if name in types:
        return ""
    if name in BUILT_IN:
        return f"{name} is not looked for: add it to `entities` in [gates.redact], or for names set names = true"
    return _no_such("type", name, types)


def _wrong_chat(config: Config, reference: str) -> str:
    channel, colon, chat_id = reference.partition(":")
    if reference.startswith("#"):
        return ""
    if not colon:
        return f'a chat is written with its channel, as in "slack:{reference}", or by its name, as in "#finance"'
    if channel not in _channels(config):
        return _no_such("channel", channel, _channels(config))
    return "" if is_name(reference) else _wrong_form(channel, "chat_id", chat_id)


def _wrong_id(config: Config, variable: str, value: str, channel: str) -> str:
    prefix, colon, bare = value.partition(":")
    # The API's and A2A's chats are named after their callers' keys, so those ids may start with any word.
    if colon and prefix.lower() in _channels(config) and prefix not in {*config.api.keys, *config.a2a.api_keys}:
        return f'`{variable}` has no channel before it: write channel == "{prefix.lower()}" && {variable} == "{bare}"'
    if value.startswith(("@", "<@", "<#")):
        return f"`{variable}` is the platform's id, not a name or a mention: `gatehouse log` shows the ids"
    return _wrong_form(channel, variable, value)


def _wrong_form(channel: str, variable: str, value: str) -> str:
    pattern, example = _ID_FORMS.get((channel, variable), (".*", ""))
    if re.fullmatch(pattern, value):
        return ""
    what = variable.removesuffix("_id")
    return f'{value} is not the id of a {what} on {channel}, which looks like "{example}": `gatehouse log` shows them'


def _channels(config: Config) -> set[str]:
    return {*SIGNED_IN_CHANNELS, *config.mcp.channel_access, "a2a", *type(config.channels).model_fields}


def _no_such(what: str, typed: str, known: Collection[str]) -> str:
    by_folded = {each.casefold(): each for each in known}
    near = [each for each in by_folded if typed and typed.casefold() in each]
    near = get_close_matches(typed.casefold(), by_folded, n=1, cutoff=0.75) or near
    if len(near) == 1:
        return f'there is no {what} named {typed}: did you mean "{by_folded[near[0]]}"?'
    return f"there is no {what} named {typed}; " + (f"use one of {', '.join(sorted(known))}" if known else "add it")
