"""A plugin's folder and manifest. Whatever is read from a plugin is found through here, and so lies inside it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gateway.common.errors import ConfigError
from gateway.config.files import parse_json

MANIFEST = ".claude-plugin/plugin.json"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_UNSUPPORTED = {
    "lspServers": (".lsp.json", "LSP servers"),
    "outputStyles": ("output-styles", "output styles"),
    "workflows": ("workflows", "workflows"),
    "monitors": ("monitors", "monitors"),
    "experimental": ("", "experimental components"),
    "userConfig": ("", "userConfig"),
    "dependencies": ("", "dependencies (add each one yourself)"),
}


@dataclass
class Plugin:
    name: str
    root: Path
    state: Path
    """What the plugin stores. It outlives an update."""
    project: Path
    manifest: dict[str, Any] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    """What is unsupported or broken, and why. It grows as components are read."""

    @property
    def variables(self) -> dict[str, str]:
        paths = {"CLAUDE_PLUGIN_ROOT": self.root, "CLAUDE_PLUGIN_DATA": self.state, "CLAUDE_PROJECT_DIR": self.project}
        return {name: str(path) for name, path in paths.items()}

    def with_paths(self, text: str) -> str:
        """Only its own three variables: the rest of the environment is no business of a skill or a hook."""
        for name, path in self.variables.items():
            text = text.replace(f"${{{name}}}", path)
        return text

    def skip(self, why: str) -> None:
        if (why := why.replace(f"{self.root}{os.sep}", "")) not in self.skipped:
            self.skipped.append(why)

    @contextmanager
    def skipping_errors(self) -> Iterator[None]:
        """Notes an error in `skipped`, so that a broken component does not stop the rest from loading."""
        try:
            yield
        except ConfigError as error:
            self.skip(str(error))
        except OSError as error:
            self.skip(f"{error.filename} cannot be read: {error.strerror}")

    def declared(self, key: str) -> list[Any]:
        value = self.manifest.get(key) or []
        return value if isinstance(value, list) else [value]

    def tables(self, key: str, usual: str) -> list[tuple[Path, dict[str, Any]]]:
        """The JSON of a component: its usual file, then what the manifest names or holds inline."""
        found = {}
        inline = []
        for each in [*([usual] if os.path.lexists(self.root / usual) else []), *self.declared(key)]:
            if isinstance(each, dict):
                inline.append((self.root / MANIFEST, each))
                continue
            with self.skipping_errors():
                file = inside(self.root, each)
                found[file] = parse_json(file)
        return [*found.items(), *inline]

    def markdown_files(self, key: str) -> list[Path]:
        """Commands or agents: what the manifest names stands in place of the usual folder."""
        files = []
        for each in self.declared(key) or ([key] if (self.root / key).exists() else []):
            with self.skipping_errors():
                path = inside(self.root, each)
                files += [path] if path.is_file() else sorted(path.glob("*.md"))
                if any(path.glob("*/*.md")):
                    self.skip(f"{key} in subfolders of {path}: not supported")
        return list(dict.fromkeys(files))

    def note_unsupported(self) -> None:
        for key, (usual, words) in _UNSUPPORTED.items():
            if self.manifest.get(key) or (usual and (self.root / usual).exists()):
                self.skip(f"{words}: not supported")


def inside(root: Path, relative: Any) -> Path:
    """A file or folder that exists and, with every link followed, is within `root`."""
    try:
        path = Path(os.path.realpath(root / relative))
    except (TypeError, ValueError):
        raise ConfigError("a path should be text, such as ./skills") from None
    if not path.is_relative_to(os.path.realpath(root)):
        raise ConfigError(f"{relative} leads outside the plugin")
    if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113 (pathlib's raise on a long name)
        raise ConfigError(f"{relative} does not exist")
    return path


def own_name(file: Path, typed: str) -> str:
    """The name of a skill, command or agent, without its plugin's name in front."""
    if not (name := re.sub(r"[^\w.-]+", "-", typed.rpartition(":")[2]).strip("-.")[:64]):
        raise ConfigError(f"{file}: its name has no letters")
    return name


def plugins_folder(data_folder: Path) -> Path:
    return data_folder / "plugins" / "installed"


def state_folder(data_folder: Path, name: str) -> Path:
    return data_folder / "plugins" / "state" / name


def open_plugin(root: Path, data_folder: Path, project: Path) -> Plugin:
    """The folder names it: installing has named the folder after the manifest."""
    plugin = Plugin(root.name, root.resolve(), state_folder(data_folder, root.name), project)
    with plugin.skipping_errors():
        if os.path.lexists(root / MANIFEST):
            plugin.manifest = parse_json(inside(root, MANIFEST))
    return plugin


def installed_plugins(data_folder: Path, project: Path) -> list[Plugin]:
    roots = sorted(plugins_folder(data_folder).glob("*"))
    return [open_plugin(root, data_folder, project) for root in roots if NAME.fullmatch(root.name) and root.is_dir()]
