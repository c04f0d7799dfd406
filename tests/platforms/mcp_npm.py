"""The reference MCP servers from npm. Import the fixture `npm_server` into a test module to use them."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import filelock
import platformdirs
import pytest

MANIFEST = Path(__file__).parents[1] / "npm" / "package.json"


def npm_folder(npm):
    """Where the manifest's packages are, installed on first use."""
    folder = platformdirs.user_cache_path("gatehouse-tests") / hashlib.sha256(MANIFEST.read_bytes()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / "install.lock"):
        if not (done := folder / "installed").exists():
            shutil.copy(MANIFEST, folder)
            install = [npm, "install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
            subprocess.run(install, cwd=folder, check=True, timeout=600)
            done.touch()
    return folder


@pytest.fixture(scope="session")
def npm_server(program):
    """`npm_server("filesystem", folder)` or `npm_server("everything")` gives a table for `[mcp.servers]`."""
    folder, node = npm_folder(program("npm")), program("node")

    def settings(name, *args):
        # Only over stdio, which is their default: their HTTP modes listen on every interface.
        script = folder / "node_modules" / "@modelcontextprotocol" / f"server-{name}" / "dist" / "index.js"
        return {"command": node, "args": [str(script), *map(str, args)]}

    return settings
