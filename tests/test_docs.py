"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gateway.config.load import load_config
from gateway.runtime.gates import build_pipeline

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
VALUES = {
    "TELEGRAM_BOT_TOKEN": "123:abc",
    "SLACK_BOT_TOKEN": "xoxb-1",
    "SLACK_APP_TOKEN": "xapp-1",
    "LINE_CHANNEL_SECRET": "secret",
    "LINE_ACCESS_TOKEN": "token",
    "TWILIO_AUTH_TOKEN": "token",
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
    # A channel's table may leave its tokens to their usual variables.
    names = re.findall(r"\$\{(\w+)}", text) + (list(VALUES) if "[channels." in text else [])
    for name in names:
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_leads_to_every_page():
    linked = {ROOT / path for path in re.findall(r"]\(([^)#]*\.md)", (ROOT / "README.md").read_text())}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_the_architecture_page_names_only_files_that_exist():
    paths = re.findall(r"`([\w/]+(?:/|\.py))`", (ROOT / "docs/architecture.md").read_text())
    assert paths
    assert [path for path in paths if not (ROOT / path).exists() and not (ROOT / "gateway" / path).exists()] == []
