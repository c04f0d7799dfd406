import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.agent.plugins.skill_tool import skill_instructions
from gateway.config.plugins.front_matter import split_front_matter


def page(head, body="The body."):
    return f"---\n{head}\n---\n{body}\n"


async def read(plugins, **arguments):
    [tool] = plugins.skills.tools
    return await tool.call(arguments)


def test_without_plugins_there_is_nothing(project):
    plugins = project.plugins()
    assert (skill_instructions(plugins.skills.skills), plugins.skills.tools, plugins.commands) == ("", [], {})
    assert not plugins.hooks.listens("Stop")
    assert not (project.folder / "data").exists()


async def test_a_skill_is_loaded_in_three_steps(project):
    skill = page("description: Fills forms\nwhen_to_use: For tax.", "See ${CLAUDE_PLUGIN_ROOT} and ${HOME}.")
    plugins = project.plugins({"skills/forms/SKILL.md": skill, "skills/forms/more/tax.md": "Box 7."})
    assert skill_instructions(plugins.skills.skills).endswith("\n- kit:forms: Fills forms For tax.")
    assert plugins.skills.tools[0].read_only
    body = (await read(plugins, name="kit:forms")).text
    assert body == f"See {project.installed / 'kit'} and ${{HOME}}.\n\nFiles that load_skill can read: more/tax.md"
    assert (await read(plugins, name="forms", file="more/tax.md")).text == "Box 7."
    assert (await read(plugins, name="other")).failed


@pytest.mark.parametrize("file", ["../../README.md", "{project}/.env", "link", "a\0b", "x" * 5000, "logo.png", ".env"])
async def test_the_tool_reads_only_the_skills_own_text(project, file):
    project.write(env="KEY=hush")
    files = {"skills/a/logo.png": b"\x89PNG\xff", "skills/a/.env": "hush", "README.md": "hush"}
    plugins = project.plugins({"skills/a/SKILL.md": "A.", **files})
    (project.installed / "kit/skills/a/link").symlink_to(project.folder / ".env")
    result = await read(plugins, name="kit:a", file=file.format(project=project.folder))
    assert result.failed
    assert "hush" not in result.text


@pytest.mark.parametrize(
    ("text", "description"),
    [
        (page("description: Use when: it rains\nversion: 1"), "Use when: it rains"),
        (page("description: >-\n  Two\n  lines\nargument-hint: [a] [b]"), "Two lines"),
        (page("description: Fine\nargument-hint: [project-name]\ntools: Read, Bash(git add:*, x)"), "Fine"),
        (page('description: no\nallowed-tools: ["Bash(a b)", Read]\nhide-from-slash-command-tool: "true"'), "no"),
        (page("description: [draft]"), "draft"),
        (page("description: Saved").replace("\n", "\r\n").encode("utf-8-sig"), "Saved"),
        (page("", "First\nparagraph.\n\nSecond."), "First paragraph."),
        ("# No front matter\n\nBody.", "No front matter"),
        pytest.param(page("description: Deep\nx: " + "[" * 2000), "Deep", id="deep"),
    ],
)
def test_front_matter_as_it_is_really_written(project, text, description):
    assert project.plugins({"commands/go.md": text}).commands == {"kit:go": description}


@given(st.text("-\n :[]{}&*!|>'\"a#\\U\0", max_size=60))
def test_no_front_matter_costs_the_body(head):
    fields, body = split_front_matter(page(head, "Body."))
    assert isinstance(fields, dict)
    assert body.endswith("Body.")


async def test_a_skill_has_the_name_it_gives_itself_and_answers_to_its_folders(project):
    plugins = project.plugins({"skills/rules/SKILL.md": page("name: Writing Rules"), "skills/rules/agents/x.md": "x"})
    assert list(plugins.commands) == ["kit:writing-rules"]
    assert (await read(plugins, name="kit:rules")).text.startswith("The body.")
    assert project.listed()["kit"]["skipped"] == []


async def test_a_skill_can_be_for_people_or_the_model_alone(project):
    plugins = project.plugins(
        {
            "skills/people/SKILL.md": page("disable-model-invocation: true"),
            "skills/model/SKILL.md": page("user-invocable: False"),
        }
    )
    assert (plugins.expand("/kit:people"), plugins.expand("/kit:model")) == ("The body.", None)
    assert "kit:people" not in skill_instructions(plugins.skills.skills)
    assert [(await read(plugins, name=name)).failed for name in ("kit:people", "kit:model")] == [True, False]


def test_the_manifests_paths_add_skills_and_replace_commands(project):
    manifest = {"name": "kit", "skills": "./extra", "commands": ["./one.md", "../outside.md", "./none", 5]}
    files = dict.fromkeys(["skills/a/SKILL.md", "extra/b/SKILL.md", "one.md", "commands/two.md"], "Text.")
    plugins = project.plugins({".claude-plugin/plugin.json": manifest, "skills/bad/SKILL.md": b"\xff\xff", **files})
    assert list(plugins.commands) == ["kit:a", "kit:b", "kit:one"]
    skipped = "\n".join(project.listed()["kit"]["skipped"])
    for why in ("../outside.md leads outside", "./none does not exist", "skills/bad/SKILL.md is not UTF-8"):
        assert why in skipped


@pytest.mark.parametrize(("count", "all_named"), [(40, True), (300, False)])
async def test_the_list_of_skills_is_bounded(project, count, all_named):
    names = [f"a-skill-with-quite-a-long-name-{number:03}" for number in range(count)]
    plugins = project.plugins({f"skills/{name}/SKILL.md": "word " * 400 for name in names})
    assert len(skill_instructions(plugins.skills.skills)) < 8200
    assert (names[-1] in skill_instructions(plugins.skills.skills)) == all_named
    assert names[-1] in (await read(plugins)).text


@pytest.mark.parametrize(
    ("body", "typed", "prompt"),
    [
        ("Review $ARGUMENTS.", "/kit:go a  b\nc", "Review a  b\nc."),
        ("Review $ARGUMENTS.", " !Kit:GO it's $0 \\1", "Review it's $0 \\1."),
        ("$1 then $0", '/kit:go "a b" c', "c then a b"),
        ("$1 then $2", "/kit:go a b", "a then b"),
        ("$ARGUMENTS[1] $HOME $who", "/kit:go a b", "b $HOME a"),
        ("Pay $1.50, $3", "/kit:go a", "Pay $1.50, $3\n\nARGUMENTS: a"),
        ("Review.", "/kit:go", "Review."),
        ("Review.", "/kit:gone", None),
        ("Review.", "see /kit:go", None),
    ],
)
def test_a_command_becomes_its_prompt(project, body, typed, prompt):
    plugins = project.plugins({"commands/go.md": page("arguments: [who]", body)})
    assert plugins.expand(typed) == prompt
    assert plugins.skills.tools == []


def test_a_commands_shell_lines_are_never_run(project):
    plugins = project.plugins({"commands/go.md": "Now: !`touch $ARGUMENTS`\n```!\ntouch ran\n```\nDone"})
    assert plugins.expand("/kit:go ran") == "Now: (not run: `touch ran`)\n(not run: `touch ran`)\nDone"
    assert not list(project.root.rglob("ran"))
    assert project.listed()["kit"]["skipped"] == ["commands/go.md: its ! shell commands are not run"]
