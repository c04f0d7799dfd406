"""Copies a plugin into the data folder, and takes it out again. Nothing of the plugin's runs."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gateway.agent.plugins.sources import Found
from gateway.common.errors import ConfigError, GatehouseError
from gateway.config.plugins.plugin import MANIFEST, NAME, Plugin, inside, open_plugin, plugins_folder, state_folder

MAX_FILES = 20_000
MAX_BYTES = 200_000_000
_PLUGIN_FILES = (MANIFEST, "skills", "SKILL.md", "commands", "agents", "hooks/hooks.json", ".mcp.json", ".lsp.json")
_MERGED_KEYS = ("skills", "commands", "agents", "hooks", "mcpServers")


@contextmanager
def scratch_folder(data_folder: Path) -> Iterator[Path]:
    """Beside the installed plugins, so that installing is one rename."""
    data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    plugins_folder(data_folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=plugins_folder(data_folder).parent, prefix="adding-") as folder:
        yield Path(folder).resolve()


def stage(found: Found, scratch: Path, data_folder: Path, project: Path) -> Plugin:
    """Makes the copy that is shown and then installed, so that the source cannot change in between."""
    if not (found.entry or any((found.folder / each).exists() for each in _PLUGIN_FILES)):
        raise ConfigError(f"There is no plugin in {found.source}. If it is in a subfolder, name that with --path.")
    original = open_plugin(found.folder, data_folder, project)
    manifest = _with_entry(original, found.entry)
    name = str(manifest.get("name") or re.sub(r"[^A-Za-z0-9_.-]+", "-", found.name).strip("-._")).lower()
    if not NAME.fullmatch(name):
        raise ConfigError(f"Give the plugin a name of up to 64 letters, digits and hyphens in {MANIFEST}.")
    root = scratch / "staged" / name
    left_out = _copy(found.folder, root, leaving=data_folder.resolve())
    for path in ((root / MANIFEST).parent, root / MANIFEST):
        if not path.is_dir() or path.is_symlink():
            path.unlink(missing_ok=True)
    (root / MANIFEST).parent.mkdir(exist_ok=True)
    (root / MANIFEST).write_text(json.dumps(manifest | {"name": name, "installedFrom": found.source}, indent=2))
    staged = open_plugin(root, data_folder, project)
    staged.skipped += [*original.skipped, *left_out]
    return staged


def install(staged: Plugin, scratch: Path, data_folder: Path) -> None:
    if (target := plugins_folder(data_folder) / staged.name).exists():
        target.rename(scratch / "replaced")
    staged.state.mkdir(parents=True, exist_ok=True)
    staged.root.rename(target)


def remove(name: str, data_folder: Path) -> None:
    if not (NAME.fullmatch(name) and (root := plugins_folder(data_folder) / name).is_dir()):
        raise GatehouseError(f"No plugin named {name} is installed. `gatehouse plugin list` shows those that are.")
    with scratch_folder(data_folder) as scratch:
        for index, folder in enumerate((root, state_folder(data_folder, name))):
            if folder.exists():
                folder.rename(scratch / str(index))


def _with_entry(plugin: Plugin, entry: dict[str, Any]) -> dict[str, Any]:
    """A marketplace's entry adds to the manifest or, if it is not strict, stands in its place."""
    if entry.get("strict") is False:
        return entry
    added = {key: given if isinstance(given := entry[key], list) else [given] for key in _MERGED_KEYS if key in entry}
    return entry | plugin.manifest | {key: plugin.declared(key) + more for key, more in added.items()}


def _copy(source: Path, target: Path, *, leaving: Path) -> list[str]:
    """Returns what it left out, and why."""
    left_out = []
    count = 0
    size = 0
    for folder, folders, files in os.walk(source):
        (target / Path(folder).relative_to(source)).mkdir(parents=True)
        folders[:] = [name for name in folders if name != ".git" and Path(folder, name) != leaving]
        for path in (Path(folder, name) for name in (*folders, *files) if name != ".git"):
            count += 1
            size += path.lstat().st_size
            relative = path.relative_to(source)
            if count > MAX_FILES or size > MAX_BYTES:
                raise ConfigError(
                    f"A plugin may have {MAX_FILES:,} files and {MAX_BYTES // 10**6} MB. This folder has more."
                )
            try:
                real = inside(source, relative)
            except ConfigError:
                left_out.append(f"{relative}: left out, as it is no file or folder inside the plugin")
                continue
            if path.is_symlink():
                (target / relative).symlink_to(os.path.relpath(real, folder))
            elif path.is_file():
                shutil.copyfile(path, target / relative)
                (target / relative).chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)
    return left_out
