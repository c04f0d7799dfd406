"""Carries out deploy/Dockerfile without Docker: each stage is a copy of a Debian root, and each step runs in a chroot.

It knows only the instructions that this Dockerfile uses. Mounts exist only within one command's own namespace.
"""

import json
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.installs.trial import try_out
from tests.gateway.world import table
from tests.platforms.loopback import spare_port
from tests.test_packaging import files_in, imported_modules

BASE_PATH = "/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass
class Stage:
    root: Path
    variables: dict = field(default_factory=lambda: {"PATH": BASE_PATH, "HOME": "/root"})
    folder: str = "/"
    user: str = "0:0"
    volume: str = ""
    commands: dict = field(default_factory=dict)
    """ENTRYPOINT and CMD."""

    def inside(self, path):
        return self.root / Path(self.folder, path).relative_to("/")

    def command(self, words, *, read_only=False):
        """A command that runs the words in this stage. If it is read-only, that is as in compose.yaml."""
        mounts = ["mount -t proc proc proc"]
        if read_only:
            volume = self.volume.removeprefix("/")
            mounts += ["mount -t tmpfs tmpfs tmp", "mount -t tmpfs tmpfs dev/shm", f"mount --bind {volume} {volume}"]
            mounts += ["mount -o remount,bind,ro ."]
        variables = [f"{name}={value}" for name, value in self.variables.items()]
        chroot = ["chroot", f"--userspec={self.user}", ".", "env", "-i", "-C", self.folder, *variables, *words]
        root = shlex.quote(str(self.root))
        script = [f"mount --bind {root} {root}", f"cd {root}", *mounts, f"exec {shlex.join(chroot)}"]
        return ["unshare", "--mount", "sh", "-c", " && ".join(script)]

    def run(self, *words, **how):
        subprocess.run(self.command(words, **how), check=True)


def base_image(root, debian, python):
    """Like Docker's own image of Python, which has it in /usr/local."""
    prefix = subprocess.check_output([python, "-c", "import sys; print(sys.base_prefix)"], text=True).strip()
    subprocess.run(["cp", "-a", debian, root], check=True)
    unwanted = shutil.ignore_patterns("site-packages", "test")
    shutil.copytree(prefix, root / "usr/local", symlinks=True, ignore=unwanted, dirs_exist_ok=True)
    (stage := Stage(root)).run("ldconfig")
    return stage


def download_wheels(checkout, python, folder):
    """With this machine's pip, so that the stages need no network and none of its settings."""
    extra = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["optional-dependencies"]["postgres"]
    options = ["--quiet", "--only-binary", ":all:", "-r", "requirements.txt", "-c", "requirements-dev.txt"]
    subprocess.run([python, "-m", "pip", "download", "--dest", folder, *options, *extra], cwd=checkout, check=True)


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy(source, target)


def build(checkout, scratch, debian, python):
    """Returns the last stage."""
    stages = {}
    for line in (checkout / "deploy/Dockerfile").read_text().replace("\\\n", "").splitlines():
        instruction, _, rest = line.partition(" ")
        match instruction, rest.split():
            case (("#" | "" | "EXPOSE" | "HEALTHCHECK"), _):  # tests/test_deploy.py runs the health check
                pass
            case "FROM", [_, *named]:
                name = named[-1] if named else "image"
                stage = stages[name] = base_image(scratch / name, debian, python)
                if named:
                    download_wheels(checkout, python, stage.inside("/wheels"))
                    stage.variables |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "/wheels", "PIP_QUIET": "1"}
                    stage.variables["PIP_COMPILE"] = "0"  # compiling every file takes minutes
            case "ENV", pairs:
                stage.variables |= dict(each.replace("$PATH", stage.variables["PATH"]).split("=") for each in pairs)
            case "WORKDIR", [folder]:
                stage.folder = folder
                stage.inside(".").mkdir(exist_ok=True)
            case "COPY", [option, source, target] if option.startswith("--from="):
                copy(stages[option.removeprefix("--from=")].inside(source), stage.inside(target))
            case "COPY", [*sources, target]:
                for source in sources:
                    copy(checkout / source, stage.inside(target + source if target.endswith("/") else target))
            case "RUN", _:
                stage.run("sh", "-c", rest)
            case "USER", [user]:
                stage.user = user
                accounts = (each.split(":") for each in stage.inside("/etc/passwd").read_text().splitlines())
                stage.variables["HOME"] = next(each[5] for each in accounts if each[2] == user.partition(":")[0])
            case "VOLUME", [folder]:
                stage.volume = folder
            case (("ENTRYPOINT" | "CMD"), _):
                stage.commands[instruction] = json.loads(rest)
            case _:
                sys.exit(f"This check does not know the instruction: {line}")
    return stage


async def try_image(checkout, scratch, debian, python):
    image = build(checkout, scratch, debian, python)
    # Many libraries are imported only when a feature is used, and a shared library that one lacks shows only then.
    modules = {module for file in files_in(checkout, "*.py") for module in imported_modules(file)}
    modules = sorted(each for each in modules if "grpc" not in each)  # the image lacks that extra
    image.run("python", "-c", f"import {', '.join(modules)}", read_only=True)
    print(f"  ok: the {len(modules)} modules that the source imports all load")

    home = image.inside(".")
    (home / "gatehouse.local.toml").write_text(table("http", {"public_listen": f"127.0.0.1:{spare_port()}"}))
    await try_out(home, image.command([*image.commands["ENTRYPOINT"], *image.commands["CMD"]], read_only=True))
