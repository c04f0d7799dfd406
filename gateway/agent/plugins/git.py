"""Checks out one commit of a repository."""

import os
import re
import subprocess
from pathlib import Path

from gateway.common.errors import ConfigError, GatehouseError

SECONDS = 300
_URL = re.compile(r"(?:https?|ssh|git)://[\w\[]\S*|\w[\w.-]*@\w[\w.-]*:[\w/~]\S*|file:///.*")
_REF = re.compile(r"\w[\w./@+-]*")


def is_git_url(text: str) -> bool:
    """None of these forms can be read as an option, or name a transport that runs a program."""
    return text.isprintable() and bool(_URL.fullmatch(text))


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", url)


def check_out(url: str, ref: str, folder: Path) -> str:
    """Returns the commit. Submodules are left out, and no hook runs."""
    if not is_git_url(url):
        raise ConfigError("That is not a git URL. Write it as https://host/path, ssh://host/path or git@host:path.")
    if ref and not _REF.fullmatch(ref):
        raise ConfigError("A ref is a branch, a tag or a whole commit id, such as main or v1.2.")
    # Inside another repository's hook, variables such as GIT_DIR would turn these commands on that repository.
    environment = {name: value for name, value in os.environ.items() if not re.match("GIT_(DIR|WORK|INDEX|OBJ)", name)}
    environment |= {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_TERMINAL_PROMPT": "0"}

    def git(*arguments: str) -> str:
        command = ["git", "-c", f"core.hooksPath={os.devnull}", "-C", str(folder), *arguments]
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS, check=True
        )
        return done.stdout.decode().strip()

    folder.mkdir()
    try:
        git("init", "--quiet")
        git("fetch", "--quiet", "--depth=1", "--no-tags", "--", url, ref or "HEAD")
        git("checkout", "--quiet", "FETCH_HEAD")
        return git("rev-parse", "HEAD")
    except FileNotFoundError:
        raise GatehouseError("git is not installed. Install it, or download the plugin and give its folder.") from None
    except subprocess.TimeoutExpired:
        raise GatehouseError(f"git took over {SECONDS} seconds. Clone it yourself and give the folder.") from None
    except subprocess.CalledProcessError:
        what = f"{ref} of {without_credentials(url)}" if ref else without_credentials(url)
        raise GatehouseError(f"git could not fetch {what}. Check it, and your access, with `git ls-remote`.") from None
