"""What is shipped: the wheel, the dependencies that it declares, their pins, and the examples in deploy/."""

import ast
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from importlib.metadata import distributions, packages_distributions
from pathlib import Path

import anyio
import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.gateway.world import ADMIN_TOKEN, World
from tests.platforms.platform import AMY

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def files_in(folder, pattern):
    found = (path for package in PACKAGES for path in (folder / package).rglob(pattern))
    return {path.relative_to(folder) for path in found if path.is_file() and "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel's contents. It is built from the source archive, so both must be whole."""
    folder = tmp_path_factory.mktemp("packaging")
    build = [sys.executable, "-m", "hatchling", "build", "--directory", folder, "--target"]
    subprocess.run([*build, "sdist"], cwd=ROOT, check=True, capture_output=True)
    shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder / "source")
    subprocess.run([*build, "wheel"], cwd=next((folder / "source").iterdir()), check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "installed")
    return folder / "installed"


def test_the_wheel_has_every_file_of_the_packages(installed):
    assert files_in(installed, "*") == files_in(ROOT, "[!.]*")


async def test_the_daemon_runs_from_the_wheel_without_the_checkout(installed, tmp_path, monkeypatch):
    # A bare environment does not read the .pth file by which the libraries' folder leads to the checkout.
    await anyio.run_process([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"])
    monkeypatch.setattr(sys, "executable", str(tmp_path / "bare/bin/python"))
    monkeypatch.chdir(tmp_path)
    path = {"PYTHONPATH": f"{installed}:{sysconfig.get_path('purelib')}"}
    admin = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    static = [file.name for file in files_in(ROOT, "static/*")]

    async with World(tmp_path) as world:
        discord = await world.add("discord")
        async with world.process(environment=path):
            await discord.reply(await discord.say(AMY, "mail jo@example.com"), "Heard: mail jo@example.com")
            page = await (await world.http.get("/", headers=admin)).text()
            statuses = {(await world.http.get(f"/static/{name}")).status for name in static}

    assert world.model.saw("mail [EMAIL_ADDRESS_1]")
    assert "static/chat.js" in page
    assert statuses == {200}


def imported_modules(file):
    for node in ast.walk(ast.parse((ROOT / file).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def test_every_library_that_the_source_imports_is_a_declared_dependency():
    extras = (line for extra in PROJECT["project"]["optional-dependencies"].values() for line in extra)
    declared = {canonicalize_name(Requirement(line).name) for line in [*PROJECT["project"]["dependencies"], *extras]}
    imported = {module.partition(".")[0] for file in files_in(ROOT, "*.py") for module in imported_modules(file)}
    libraries = imported - {*sys.stdlib_module_names, *PACKAGES}
    providers = packages_distributions()

    assert "anyio" in libraries
    assert {name for name in libraries if declared.isdisjoint(map(canonicalize_name, providers.get(name, ())))} == set()


@pytest.mark.parametrize(
    ("file", "wanted"),
    [
        ("requirements.txt", [*PROJECT["project"]["dependencies"], *PROJECT["dependency-groups"]["build"]]),
        ("requirements-dev.txt", PROJECT["dependency-groups"]["dev"]),
    ],
    ids=["run", "dev"],
)
def test_every_dependency_is_pinned_within_its_range(file, wanted):
    pins = {}
    for pin in map(Requirement, (ROOT / file).read_text().splitlines()):
        [exact] = pin.specifier
        assert exact.operator == "==", pin
        pins.setdefault(canonicalize_name(pin.name), []).append(exact.version)

    for dependency in map(Requirement, wanted):
        versions = pins.get(canonicalize_name(dependency.name))
        assert versions, f"{dependency} is not in {file}: run make pins"
        assert all(version in dependency.specifier for version in versions), f"{dependency}: run make pins"


def test_the_pins_install_on_the_oldest_python_that_is_supported():
    oldest = {"python_version": "3.11", "python_full_version": "3.11.0"}
    pins = map(Requirement, (ROOT / "requirements.txt").read_text().splitlines())
    wanted = {
        canonicalize_name(pin.name): pin.specifier for pin in pins if not pin.marker or pin.marker.evaluate(oldest)
    }
    needs = {
        name: SpecifierSet(each.metadata.get("Requires-Python", ""))
        for each in distributions()
        if (name := canonicalize_name(each.name)) in wanted and each.version in wanted[name]
    }

    assert "anyio" in needs
    assert [name for name, pythons in needs.items() if "3.11.0" not in pythons] == [], "run make pins"


def test_the_examples_in_deploy_load_once_their_tokens_are_filled_in(tmp_path):
    shutil.copy(ROOT / "deploy/gatehouse.toml", tmp_path)
    tokens = {"SLACK_BOT_TOKEN=": "xoxb-1", "SLACK_APP_TOKEN=": "xapp-1"}
    lines = (ROOT / "deploy/env.example").read_text().splitlines()
    (tmp_path / ".env").write_text("\n".join(line + tokens.get(line, "") for line in lines))

    command = [sys.executable, "-m", "gateway", "check", "Bluebird is late"]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert "[PROJECT_1] is late" in checked.stdout, checked.stderr
