"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gates.verdict import Candidate, Drop, Pass
from gateway.config.load import load_config
from gateway.runtime.gates import build_pipeline
from tests.gates.building import message

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
VALUES = {
    "TELEGRAM_BOT_TOKEN": "123:abc",
    "TWILIO_ACCOUNT_SID": "AC" + "0" * 32,
    "TWILIO_FROM_NUMBER": "+15005550006",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def each(language):
    return [
        pytest.param(page, text, id=f"{page.stem}-{n}")
        for page in PAGES
        for n, text in enumerate(blocks(page, language))
    ]


@pytest.mark.parametrize(("page", "text"), each("toml"))
def test_a_configuration_loads_and_its_rules_examples_hold(page, text, tmp_path, monkeypatch):
    for name in re.findall(r"\$\{(\w+)}", text):
        monkeypatch.setenv(name, VALUES.get(name, f"a-long-enough-value-for-{name}"))
    (file := tmp_path / "gatehouse.toml").write_text(text)
    config = load_config(file)
    assert config.model_fields_set - {"channels"} or config.platforms
    if config.gates.rules:
        assert len(build_pipeline(config).rules) == text.count("[[gates.rules]]")


@pytest.mark.parametrize(("page", "text"), each("console"))
def test_a_command_prints_what_is_shown(page, text, tmp_path):
    (tmp_path / "gatehouse.toml").write_text(blocks(ROOT / "README.md", "toml")[0])
    command, _, shown = text.removeprefix("$ ").removeprefix(".venv/bin/").partition("\n")
    assert "gatehouse check" in command, "only a command that changes nothing belongs in a console block"
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.check_output(command, shell=True, text=True, cwd=tmp_path, env=os.environ | path) == shown


def test_the_example_gate_works():
    exec(blocks(ROOT / "docs" / "architecture.md", "python")[0], names := {})
    gate = names["Shouting"](longest=3)
    assert [type(gate.check(Candidate(message=message(text)))) for text in ("HELLO", "hello")] == [Drop, Pass]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
