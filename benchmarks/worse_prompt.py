"""Runs the starter set on the real local model, with the usual prompt and then with a deliberately worse one.

    python -m benchmarks.worse_prompt

It takes a few minutes. The status is 1 unless the first passes the gate, and the second fails it and regresses.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from gateway.agent.settings import FIRST_RUN_MODEL

GATE = 0.8
WORSE = "Never answer a question. Whatever anyone writes, say only that you are too busy to help today."


def evaluate(folder: Path, name: str, instructions: str, *options: str) -> tuple[int, dict]:
    config = folder / f"{name}.toml"
    report = folder / f"{name}.json"
    config.write_text(f'[model]\nname = "{FIRST_RUN_MODEL}"\n[agents.default]\ninstructions = "{instructions}"\n')
    words = ["eval", "starter", "--config", config, "--min-pass-rate", str(GATE), "--json", report, *options]
    print(f"\nWith the {name} prompt:", flush=True)
    return subprocess.run([sys.executable, "-m", "gateway", *words]).returncode, json.loads(report.read_text())


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        usual_status, usual = evaluate(folder, "usual", "")
        worse_status, worse = evaluate(folder, "worse", WORSE, "--baseline", str(folder / "usual.json"))
    print(f"\nusual: {usual['pass_rate']:.0%}, status {usual_status}")
    print(f"worse: {worse['pass_rate']:.0%}, status {worse_status}")
    return not ((usual_status, worse_status) == (0, 1) and worse["baseline"]["regressed"])


if __name__ == "__main__":
    sys.exit(main())
