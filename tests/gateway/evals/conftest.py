import json
import logging
from dataclasses import dataclass

import anyio
import pytest
from typer.testing import CliRunner

from gateway.cli.main import app


@dataclass
class Evaluated:
    status: int
    printed: str
    report: dict

    @property
    def failures(self):
        """Those of each case's first run, by the case's name."""
        return {case["name"]: case["runs"][0]["failures"] for case in self.report["cases"]}


@pytest.fixture
def evaluate(world):
    """Runs `gatehouse eval` on a task set's text, with `extra` in the configuration. Its errors pass through."""

    async def run(tasks, *options, extra=""):
        (file := world.folder / "tasks.yaml").write_text(tasks)
        report = world.folder / "out" / "report.json"
        config = world.configure(extra)
        words = ["eval", file, "--json", report, "--concurrency", 1, "--config", config, *options]
        root = logging.getLogger()
        handlers = root.handlers[:]
        try:
            result = await anyio.to_thread.run_sync(
                lambda: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
            )
        finally:
            root.handlers[:] = handlers
            logging.getLogger("gateway").setLevel(logging.NOTSET)
        return Evaluated(result.exit_code, result.output, json.loads(report.read_text()))

    return run
