"""Fuzzes our own parsers against the invariants in tests/fuzzing/invariants.py.

    pip install atheris
    python -m benchmarks.fuzz [TARGET...] [--seconds 60] [--seed 1]

A run goes on after a failure, and prints the shortest input that it can make for each kind. The status is 1 if there
was one. Fix it, and keep the input in tests/fuzzing/test_invariants.py.
"""

import argparse
import os
import subprocess
import sys
import time
import traceback

LONGEST_INPUT = 48
"""In bytes, each of which is a character or one of the target's pieces."""
INSTRUMENTED = ["adapters", "gates", "gateway"]
SHRUNK_OF_A_KIND = 30


def pieces_of(data, words):
    """Half of all bytes are ASCII characters, and the other half choose a word."""
    return [chr(byte) if byte < 128 else words[(byte - 128) % len(words)] for byte in data]


def failure_of(check, pieces):
    """Where and how it fails, or None."""
    try:
        check("".join(pieces))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"{place.name}, line {place.lineno}: {error if type(error) is AssertionError else type(error).__name__}"
    return None


def shrunk(check, pieces, failure):
    for size in (8, 4, 2, 1, 1):
        for start in reversed(range(len(pieces))):
            if failure_of(check, shorter := pieces[:start] + pieces[start + size :]) == failure:
                pieces = shorter
    return "".join(pieces)


def fuzz(name, seconds, seed):
    """Never returns, since libFuzzer ends the process."""
    import atheris

    with atheris.instrument_imports(include=INSTRUMENTED):
        from tests.fuzzing.invariants import TARGETS

    target = TARGETS[name]
    failures = {}
    runs = 0
    began = time.monotonic()

    def try_one(data):
        nonlocal runs
        runs += 1
        pieces = pieces_of(data, target.pieces)
        if (failure := failure_of(target.check, pieces)) and len(failures.setdefault(failure, [])) < SHRUNK_OF_A_KIND:
            failures[failure].append(shrunk(target.check, pieces, failure))
        if time.monotonic() - began > seconds:
            print(f"{name}: {runs:,} inputs, {len(failures)} kinds of failure")
            for kind, texts in failures.items():
                print(f"  {kind}", *(f"    {each!r}" for each in sorted(set(texts), key=len)[:8]), sep="\n")
            sys.stdout.flush()
            os._exit(bool(failures))

    options = [f"-max_len={LONGEST_INPUT}", "-len_control=0", f"-seed={seed}", "-timeout=60", "-verbosity=0"]
    atheris.Setup([sys.argv[0], *options], try_one)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="default: all")
    parser.add_argument("--seconds", type=float, default=60, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        fuzz(options.targets[0], options.seconds, options.seed)

    from tests.fuzzing.invariants import TARGETS

    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}: choose from {', '.join(TARGETS)}")
    child = [
        sys.executable,
        "-m",
        "benchmarks.fuzz",
        "--child",
        f"--seconds={options.seconds}",
        f"--seed={options.seed}",
    ]
    failed = False
    for name in options.targets or TARGETS:
        run = subprocess.run([*child, name], stderr=subprocess.PIPE, text=True, errors="replace", check=False)
        if run.returncode:
            failed = True
            print(
                *(line for line in run.stderr.splitlines()[-30:] if not line.startswith(("INFO", "WARNING"))), sep="\n"
            )
    return failed


if __name__ == "__main__":
    sys.exit(main())
