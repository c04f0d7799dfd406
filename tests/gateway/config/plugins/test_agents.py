import os

import pytest

from gateway.domain.tool_names import tool_name
from tests.platforms.model import Call
from tests.platforms.platform import AMY

MANIFEST = ".claude-plugin/plugin.json"


def agent(*lines, body="Review it."):
    return "\n".join(["---", *lines, "---", body])


CRITIC = {"agents/any.md": agent("name: Critic", "description: Use it: when in doubt")}


def test_an_agent_is_shown_loaded_and_traced_and_reads_no_variable(project):
    os.environ["KEY"] = "hush"
    head = ("description: Says ${KEY}", "model: opus", "color: red", "permissionMode: bypassPermissions")
    said = project.add({"agents/critic.md": agent(*head, body="${KEY} ${UNSET} in ${CLAUDE_PLUGIN_ROOT}")})
    assert "agents   kit:critic" in said
    assert all(f"`{key}` in agents: ignored" in said for key in ("model", "color", "permissionMode"))
    critic = project.load().agents["kit:critic"]
    assert (critic.description, critic.model, critic.permissions.only) == ("Says ${KEY}", None, None)
    assert critic.instructions == f"${{KEY}} ${{UNSET}} in {project.installed / 'kit'}"
    shown = project.shown()["agents.kit:critic.instructions"]
    assert (shown["layer"], shown["file"]) == ("plugin kit", str(project.installed / "kit/agents/critic.md"))


@pytest.mark.parametrize(
    ("toml", "names"),
    [
        ("", ["default", "kit:critic"]),
        ('[agents."kit:critic"]\nrole = "judge"', ["default", "kit:critic"]),
        ('[agents."Kit:Critic"]\n[agents.mine]\nnext = "kit:critic"', ["mine", "kit:critic"]),
    ],
)
def test_a_plugins_agent_never_answers_by_default(project, toml, names):
    project.add(CRITIC)
    config = project.load(toml)
    assert (list(config.agents), config.agent_for("web")) == (names, names[0])
    assert config.agents["kit:critic"].description == "Use it: when in doubt"


def test_a_file_may_name_an_agent_before_its_plugin_is_added(project):
    assert "no agent named kit:critic" in project.error('data_dir = "state"\nagents.mine.next = "kit:critic"')
    project.add(CRITIC)
    assert project.load().agents["mine"].next == "kit:critic"


@pytest.mark.parametrize(
    ("written", "only", "deny"),
    [
        ("Read, Bash(git add:*, git diff:*)", [], []),
        ('["Skill", "Read"]', ["load_skill"], ["load_skill"]),
        ("\n- mcp__plugin_kit_notes__find\n- mcp__web", ["mcp__notes__find", "mcp__web__*"], None),
        ("mcp__notes__get_* mcp__*", ["mcp__notes__get_*", "mcp__*"], None),
        ("mcp__notes__a.b", [tool_name("notes", "a.b")], None),
        ("mcp__notes__find(public), Agent(x)", [], ["mcp__notes__find", "dispatch_task"]),
    ],
)
@pytest.mark.parametrize("description", ["valid", "not: valid"])
def test_lists_of_tools_become_permissions_in_our_spelling(project, written, only, deny, description):
    head = agent(f"description: {description}", f"tools: {written}", f"disallowedTools: {written}")
    project.add({"agents/a.md": head, ".mcp.json": {"notes": {"command": "serve"}}})
    permissions = project.load('agents."kit:a".permissions.deny = "mine"').agents["kit:a"].permissions
    assert (permissions.only, permissions.deny) == (set(only), {"mine", *(only if deny is None else deny)})
    assert not permissions.allow


def test_the_manifests_paths_replace_the_folder(project):
    files = {"team/a.md": agent("name: a"), "b.md": agent("name: b"), **CRITIC}
    assert "leads outside" in project.add({MANIFEST: {"agents": ["./team", "./b.md", "../x.md"]}, **files})
    assert project.listed()["kit"]["agents"] == ["kit:a", "kit:b"]


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("agents/notes.md", "Only words.", "no front matter"),
        ("agents/twin.md", agent("name: critic"), "is taken"),
        ("agents/b.md", agent("name: '?'"), "no letters"),
        ("agents/b.md", agent(f"name: {'b' * 64}"), "longer than 80"),
        ("agents/b.md", b"---\n\xff\xfe\xfd", "not UTF-8"),
        ("agents/inner/b.md", agent("name: b"), "subfolders"),
    ],
)
def test_a_broken_agent_costs_only_itself(project, name, content, why):
    assert why in project.add({**CRITIC, name: content}, name="a-kit-with-a-long-name")
    assert list(project.load().agents) == ["default", "a-kit-with-a-long-name:critic"]


async def test_the_default_agent_answers_and_can_dispatch_to_a_plugins(project, world, telegram, model):
    project.add({"agents/critic.md": agent("description: Finds faults", body="Be harsh.")})
    async with world.running('data_dir = "project/data"'):
        model.will_answer(Call("dispatch_task", to="kit:critic", task="Judge it"), "It is poor.")
        await telegram.reply(await telegram.say(AMY, "hello"), "It is poor.")
    assert ["Be harsh." in request.everything for request in model.requests] == [False, True, False]
    assert "kit:critic: Finds faults" in model.requests[0].everything
