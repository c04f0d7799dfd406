"""Finds the plugin that a person means: in a folder or a repository, by itself or in a marketplace."""

from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gateway.agent.plugins.git import check_out, is_git_url, without_credentials
from gateway.common.errors import ConfigError
from gateway.config.files import parse_json
from gateway.config.plugins.plugin import MANIFEST, inside

MARKETPLACE = ".claude-plugin/marketplace.json"


@dataclass(frozen=True)
class Found:
    folder: Path
    name: str
    """For a plugin whose manifest gives none."""
    source: str
    entry: dict[str, Any] = field(default_factory=dict)
    """What its marketplace says of it."""


def find_plugin(source: str, scratch: Path, *, ref: str = "", path: str = "", name: str = "") -> Found:
    """Repositories are checked out under `scratch`."""
    if is_git_url(source):
        found = _from_git(source, ref, scratch / "source")
    elif not (folder := Path(source).resolve()).is_dir():
        shown = without_credentials(source)
        raise ConfigError(f"{shown} is neither a folder nor a git URL such as https://host/owner/name.git.")
    elif ref:
        raise ConfigError("--ref is for a git URL. For a repository on this machine, write file:///its/path.")
    else:
        found = Found(folder, folder.name, str(folder))
    found = _below(found, path)
    is_marketplace = (found.folder / MARKETPLACE).exists()
    if name and not is_marketplace:
        raise ConfigError(f"--plugin picks from a marketplace, and there is no {MARKETPLACE} here. Leave it out.")
    if name or (is_marketplace and not (found.folder / MANIFEST).exists()):
        return _from_marketplace(found, name, scratch)
    return found


def _from_git(url: str, ref: str, folder: Path) -> Found:
    commit = check_out(url, ref, folder)
    shown = without_credentials(url)
    name = shown.rstrip("/").replace(":", "/").rpartition("/")[2].removesuffix(".git")
    return Found(folder.resolve(), name, f"{shown} at {commit[:12]}")


def _below(found: Found, path: object) -> Found:
    if (folder := inside(found.folder, path)) == found.folder:
        return found
    if not folder.is_dir():
        raise ConfigError(f"{path} is a file. Give the plugin's folder.")
    return Found(folder, folder.name, f"{found.source}, in {folder.relative_to(found.folder)}")


def _from_marketplace(market: Found, name: str, scratch: Path) -> Found:
    catalogue = parse_json(inside(market.folder, MARKETPLACE))
    listed = given if isinstance(given := catalogue.get("plugins"), list) else []
    entries = {str(each.get("name")).lower(): each for each in listed if isinstance(each, dict)}
    if not name and len(entries) == 1:
        [name] = entries
    if (entry := entries.get(name.lower())) is None:
        some = get_close_matches(name.lower(), entries) or list(entries)[:10]
        raise ConfigError(f"This marketplace has {len(entries)} plugins. Pick one with --plugin: {', '.join(some)}.")
    if isinstance(source := entry.get("source"), dict):
        found = _elsewhere(source, scratch / "plugin", market_is_here=market.source.startswith(("/", "file:")))
    else:
        base = metadata.get("pluginRoot") if isinstance(metadata := catalogue.get("metadata"), dict) else None
        found = _below(market, f"{base}/{source}" if base and not str(source).startswith("./") else source)
    return replace(found, entry={key: value for key, value in entry.items() if key != "source"})


def _elsewhere(source: dict[str, Any], folder: Path, *, market_is_here: bool) -> Found:
    if (kind := source.get("source")) not in ("github", "url", "git-subdir"):
        raise ConfigError(f"A source of the kind {kind} is not supported. Download the plugin and give its folder.")
    url = str(source.get("repo" if kind == "github" else "url"))
    if ":" not in url and url.count("/") == 1:
        url = f"https://github.com/{url}"
    if url.startswith("file:") and not market_is_here:
        raise ConfigError("That entry points at a folder of this machine, which a remote marketplace may not do.")
    return _below(_from_git(url, str(source.get("sha") or source.get("ref") or ""), folder), source.get("path") or "")
