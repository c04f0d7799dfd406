import os

import pytest

from tests.gateway.config.project import write

TOML = "agents.a.instructions = '{}'"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a ${WHO} b", "a Amy b"),
        ("${WHO:-Bo}", "Amy"),
        ("${UNSET:-Bo: 1}", "Bo: 1"),
        ("${BLANK:-Bo}", "Bo"),
        ("${UNSET:-}", ""),
        ("$${WHO} $WHO $5", "${WHO} $WHO $5"),
        ("${NESTED}", "${WHO}"),
    ],
)
def test_variables_are_filled_in_once(project, written, meant):
    os.environ.update(WHO="Amy", BLANK=" ", NESTED="${WHO}")
    assert project.load(TOML.format(written)).agents["a"].instructions == meant


def test_a_blank_variable_is_not_set(project):
    assert "line 1: agents.a.instructions: WHO is not set" in project.error(TOML.format("${WHO}"), env="WHO=")


def test_a_value_that_is_overridden_needs_no_variable(project):
    assert project.load(TOML.format("${UNSET}"), local=TOML.format("mine")).agents["a"].instructions == "mine"


def test_the_environment_beats_the_projects_dotenv_which_beats_the_users(project):
    os.environ["FIRST"] = "process"
    write(project.user, {".env": "FIRST=user\nSECOND=user\nTHIRD=user"})
    config = project.load(TOML.format("${FIRST} ${SECOND} ${THIRD}"), env="FIRST=project\nSECOND=project")
    assert config.agents["a"].instructions == "process project user"


def test_a_reload_sees_edits_to_dotenv(project):
    project.load(TOML.format("${WHO:-nobody}"), env="WHO=Amy")
    assert project.load(env="WHO=Bo").agents["a"].instructions == "Bo"
    assert project.load(env="").agents["a"].instructions == "nobody"


@pytest.mark.parametrize("line", ['KEY="hush', "KEY: hush", "KEY:hush", "KEY=hush\0"])
def test_a_bad_line_of_dotenv_is_named_but_not_quoted(project, line):
    assert project.error(env=f"A=1\n\n\n{line}\n") == ".env, line 4: write it as NAME=value, and close any quote."
