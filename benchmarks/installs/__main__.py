"""Installs the last commit as a user would, starts it outside this checkout, and tries it out against the tests' fakes.

    python -m benchmarks.installs wheel|git|make [--python PYTHON]
    python -m benchmarks.installs image --debian ROOT --python PYTHON

`wheel` takes the pinned versions, `git` the newest that are allowed, and `make` is `make run` in a fresh clone. `image`
carries out the Dockerfile, and needs root. Its PYTHON must be a build of its own, such as pyenv's, of the Dockerfile's
version. Its ROOT stands in for the base image, and is made with:

    debootstrap --variant=minbase --include=ca-certificates,netbase,tzdata,libsqlite3-0,libreadline8 bookworm ROOT
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import anyio

import tests.conftest  # noqa: F401 - keeps the real tokens of whoever runs this from the daemon
from benchmarks.installs.image import try_image
from benchmarks.installs.trial import try_out


def run(*command):
    subprocess.run(command, check=True)


def installed(way, checkout, scratch, python):
    """Returns the program, in a new virtual environment."""
    run(python, "-m", "venv", scratch / "environment")
    pip = scratch / "environment/bin/pip"
    if way == "git":
        run(pip, "install", "--quiet", "--no-compile", f"git+file://{checkout}")
    else:
        run(pip, "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, checkout)
        run(pip, "install", "--quiet", "--no-compile", "-c", checkout / "requirements.txt", *scratch.glob("*.whl"))
    run(pip, "check")
    return scratch / "environment/bin/gatehouse"


async def main(options, scratch):
    checkout = scratch / "checkout"
    run("git", "clone", "--quiet", Path(__file__).parents[2], checkout)
    run(options.python, "--version")
    if options.way == "image":
        await try_image(checkout, scratch, options.debian, options.python)
    elif options.way == "make":
        await try_out(checkout, ["make", "-C", checkout, "run", f"PYTHON={options.python}", "PIP_ARGS=--no-compile"])
    else:
        program = installed(options.way, checkout, scratch, options.python)
        checkout.rename(scratch / "moved away")
        (home := scratch / "bot").mkdir()
        await try_out(home, ["env", "-C", home, program, "run"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("way", choices=["wheel", "git", "make", "image"])
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--debian", type=Path)
    arguments = parser.parse_args()
    if arguments.way == "image" and not arguments.debian:
        parser.error("image needs --debian")
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as folder:
        anyio.run(main, arguments, Path(folder))
