import tomllib

import pytest
from pydantic import ValidationError

from gateway.agent.tools.permissions import Permissions
from gateway.agent.tools.tool import Tool
from gateway.agent.tools.visible import shortened
from gateway.config.model import config_model
from tests.gates.building import message


def tool(name="mcp__files__write", read_only=False, **more):
    return Tool(
        **{"name": name, "description": "", "parameters": {}, "source": "", "read_only": read_only, "call": None} | more
    )


def permissions(rules, *user_ids):
    config = config_model().model_validate(tomllib.loads(f'roles.admin.users = "slack:U9"\ntools.rules = [{rules}]'))
    return Permissions(config, [message(user_id=each) for each in user_ids or ["U1"]], ["default"])


DOCS = """{tool = "mcp__files__*", action = "allow", when = 'arguments.path.startsWith("docs/")'}"""
SECRETS = """{tool = "*", action = "deny", when = 'arguments.path.contains(".env")'}"""
ADMINS = '{tool = "*", action = "allow", roles = "admin"}'


@pytest.mark.parametrize(
    ("rules", "read_only", "arguments", "users", "permission"),
    [
        ("", True, {}, [], "allow"),
        ("", False, {}, [], "ask"),
        ('{tool = "mcp__files__write", action = "Ask"}', True, {}, [], "ask"),
        ('{tool = "mcp__files", action = "deny"}', True, {}, [], "allow"),
        ('{tool = "*", action = "allow"}, {tool = "*", action = "deny"}', False, {}, [], "allow"),
        ('{tool = "*", action = "deny", channels = "telegram"}', True, {}, [], "allow"),
        ('{tool = "*", action = "deny", channels = "slack", agents = "default"}', True, {}, [], "deny"),
        (ADMINS, False, {}, ["U9"], "allow"),
        (ADMINS, False, {}, ["U9", "U1", "U9"], "ask"),
        (DOCS, False, {"path": "docs/a"}, [], "allow"),
        (DOCS, False, {"path": "etc/a"}, [], "ask"),
        (DOCS, False, {}, [], "ask"),
        (SECRETS, True, {"path": "a"}, [], "allow"),
        (SECRETS, True, {"path": [".env"]}, [], "deny"),
        (SECRETS, True, {"path": 10**30}, [], "deny"),
    ],
)
def test_the_ruling(rules, read_only, arguments, users, permission):
    assert permissions(rules, *users).decide(tool(read_only=read_only), arguments).permission == permission


@pytest.mark.parametrize(
    ("rules", "offered"),
    [
        (SECRETS, True),
        (DOCS + ', {tool = "*", action = "deny"}', True),
        ('{tool = "*", action = "deny"}, ' + DOCS, False),
    ],
)
def test_a_tool_is_offered_if_some_arguments_would_do(rules, offered):
    assert (permissions(rules).at_best(tool()).permission != "deny") == offered


@pytest.mark.parametrize("keys", ['roles = "admins"', 'channels = "slak"', 'agents = "nobody"', 'when = "text == 1"'])
def test_a_rule_that_could_never_match_is_an_error(keys):
    with pytest.raises(ValidationError):
        permissions(f'{{tool = "*", action = "deny", {keys}}}')


def test_descriptions_are_cut_but_a_property_of_that_name_is_kept():
    parameters = {"properties": {"description": {"type": "string", "description": "y" * 50}}}
    short = shortened(tool(description="x" * 50, parameters=parameters), 3)
    assert (short.description, short.parameters["properties"]) == (
        "xxx…",
        {"description": {"type": "string", "description": "yyy…"}},
    )


def test_work_from_an_agent_that_has_left_the_configuration_gains_no_rights():
    usual = permissions('{tool = "*", action = "allow"}')
    assert Permissions(usual.config, usual.senders, ["gone", "default"]).decide(tool(), {}).permission == "deny"
