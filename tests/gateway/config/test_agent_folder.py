import json
import os

import pytest

from gateway.config.files import config_files
from gateway.config.problems import located
from tests.gateway.config.project import write
from tests.platforms.platform import AMY

FOLDER = 'team.folder = "agents"\n'
WRITER = {
    "name": "Release Writer",
    "description": "Drafts notes",
    "schedule": "30 18 * * 1-5",
    "systemPrompt": "Écris 简短.",
    "role": "author",
    "permissions": ["mcp__files__*"],
}


def agents(project, files):
    write(project.folder / "agents", files)
    project.write(FOLDER)


@pytest.mark.parametrize(
    ("name", "encoding", "ending"),
    [("a.json", "utf-8", "\n"), ("a.JSON", "utf-8-sig", "\r\n"), ("a.json", "utf-16", "\r\n")],
)
def test_a_file_is_an_agent_however_it_was_saved(project, name, encoding, ending):
    saved = json.dumps(WRITER, indent=2, ensure_ascii=False).replace("\n", ending).encode(encoding)
    agents(project, {name: saved, "._a.json": b"\0\5\26\7", "README.md": "Ours.", "old.json/b.json": WRITER})
    [(name, agent)] = project.load().agents.items()
    assert (name, agent.description, agent.role) == ("release-writer", "Drafts notes", "author")
    assert (agent.instructions, agent.schedule.cron) == ("Écris 简短.", "30 18 * * 1-5")
    assert agent.permissions.only == {"mcp__files__*"}
    shown = project.shown()
    for key, line in (("instructions", 5), ("schedule.cron", 4), ("permissions.only", 7)):
        assert (shown[f"agents.{name}.{key}"]["layer"], shown[f"agents.{name}.{key}"]["line"]) == ("project", line)


@pytest.mark.parametrize("nothing", ["", " ", None])
def test_the_file_names_the_agent_and_a_blank_schedule_is_none(project, nothing):
    agents(project, {"Critic.json": {"name": nothing, "schedule": nothing, "permissions": None, "System_Prompt": "No"}})
    critic = project.load().agents["critic"]
    assert (critic.schedule, critic.permissions.only, critic.instructions) == (None, None, "No")


def test_a_prompt_is_text_but_other_keys_read_variables(project):
    prompt = "${KEY} $${KEY} ${UNSET} ${1} ${A:-${B}}"
    os.environ["KEY"] = "hush"
    own = {"model": {"name": "openai-chat:m", "api_key": "${KEY}"}, "schedule": {"cron": "0 9 * * *", "prompt": prompt}}
    agents(project, {"a.json": {"systemPrompt": prompt, **own}})
    agent = project.load().agents["a"]
    assert (agent.instructions, agent.schedule.prompt, agent.model.api_key.get_secret_value()) == (
        prompt,
        prompt,
        "hush",
    )


def test_a_table_adds_to_a_file_and_lifts_none_of_its_limits(project):
    agents(project, {"a.json": WRITER, "b.json": {"permissions": {"deny": ["x"]}, "schedule": "0 9 * * *"}})
    toml = """
        agents.Release-Writer = { role = "poet", next = "b", permissions.deny = ["y"], schedule.prompt = "Go" }
        agents.b = { permissions = ["z"], schedule = "" }
        tools.rules = [{ tool = "*", action = "deny", agents = "b" }]
    """
    writer, other = project.load(FOLDER + toml, user='agents.release-writer.description = "Mine"').agents.values()
    assert (writer.role, writer.next, writer.description) == ("poet", "b", "Drafts notes")
    assert (writer.schedule.cron, writer.schedule.prompt) == ("30 18 * * 1-5", "Go")
    assert (writer.permissions.only, writer.permissions.deny) == ({"mcp__files__*"}, {"y"})
    assert (other.permissions.only, other.permissions.deny, other.schedule) == ({"z"}, {"x"}, None)


def test_the_projects_tables_come_first_and_then_the_files_by_name(project):
    agents(project, {name: {"role": "any"} for name in ("c.json", "B.json", "a.json")})
    assert list(project.load(FOLDER + "[agents.c]", local="[agents.mine]").agents) == ["c", "a", "b", "mine"]


def test_the_users_folder_starts_at_the_users_file_and_may_come_from_a_variable(project):
    write(project.user, {"team/a.json": {"role": "old", "description": "Kept"}})
    config = project.load(user='team.folder = "${TEAM}"\nagents.a.role = "new"', env="TEAM=team")
    assert (config.agents["a"].role, config.agents["a"].description) == ("new", "Kept")
    assert config.team.folder == project.user / "team"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"role": "a", "systemPrompt": 3}, ", line 3: systemPrompt: it should be text"),
        ({"role": "a", "schedule": "daily"}, ", line 3: schedule: write minute, hour"),
        ({"schedule": {"cron": "0 9 * * *", "chat": "slack:C1"}}, ", line 2: schedule: there is no channel"),
        ({"permissions": "all"}, ", line 2: permissions: it should be an object"),
        ({"permissions": {"denny": []}}, ", line 3: permissions.denny: unknown key: did you mean deny?"),
        ({"systemPromt": "a"}, ", line 2: systemPromt: unknown key: did you mean systemPrompt?"),
        ({"systemPrompt": "a", "instructions": "b"}, ", line 3: instructions: it repeats systemPrompt"),
        ({"role": "a", "next": "nobody"}, ", line 3: next: there is no agent named nobody"),
        ({"name": "a/b"}, ", line 2: name: give it a name"),
        ({"name": "A"}, ", line 2: name: a.json is named a too"),
        ('{\n"role": "a",\n}', ", line 3: it is not valid JSON"),
        ([], " should hold one JSON object"),
        ("", " is empty"),
    ],
)
def test_a_mistake_is_named_with_the_files_own_line_and_key(project, content, message):
    agents(project, {"a.json": {"role": "fine"}, "b.JSON": content})
    assert project.error().startswith(f"agents/b.JSON{message}")


@pytest.mark.parametrize(
    ("value", "message"),
    [('"nowhere"', "no such folder"), ('"a\\tb"', "not a path"), ('"${UNSET}"', "not set"), (3, "path")],
)
def test_a_folder_that_cannot_be_used_is_an_error(project, value, message):
    error = project.error(f"\nteam.folder = {value}")
    assert error.startswith("gatehouse.toml, line 2: team.folder: ")
    assert message in error


def test_too_many_files_are_refused(project):
    agents(project, {f"{number}.json": "" for number in range(1001)})
    assert "limit of 1,000" in project.error()


def test_a_fault_found_after_loading_is_placed_in_the_file(project):
    agents(project, {"a.json": {"model": "nosuch:model"}})
    assert located(project.load().file, ("agents", "a", "model"), "x") == "agents/a.json, line 2: model: x"


def test_a_broken_project_file_is_still_watched(project):
    project.write("team.folder = [")
    assert project.folder / "gatehouse.toml" in {path.absolute() for path in config_files(None)}


async def test_edits_additions_renames_and_removals_apply_without_a_restart(world, telegram, model):
    folder = write(world.folder / "agents", {"b.json": {"systemPrompt": "Be brief."}})

    async def next_instructions():
        await world.logged("The edit was applied")
        world.log.clear()
        await telegram.reply(await telegram.say(AMY, words := f"turn {len(model.requests)}"), words)
        return model.requests[-1].messages[0]["content"]

    async with world.running(FOLDER):
        write(folder, {"b.json": "{"})
        await world.logged("b.json, line 1: it is not valid JSON")
        write(folder, {"b.json": {"systemPrompt": "Be kind."}})
        assert "Be kind." in await next_instructions()
        write(folder, {"c.json": {"systemPrompt": "Be bold."}})
        assert "- c:" in await next_instructions()
        (folder / "c.json").rename(folder / "d.json")
        assert "- d:" in await next_instructions()
        (folder / "b.json").unlink()
        assert "Be bold." in await next_instructions()
