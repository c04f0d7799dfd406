"""The configuration in force. `ConfigWatcher` replaces it when the files change; everything else only reads it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from gates.pipeline import Pipeline
from gates.rules.judging import Question, Ruling
from gateway.config.model import Config
from gateway.runtime.gates import build_pipeline
from gateway.store.inbox import InboxItem


class Judge(Protocol):
    async def rule(self, questions: Sequence[Question], cause: InboxItem) -> list[Ruling]:
        """Answers them all with one request, which is charged to `cause`."""
        ...


@dataclass(frozen=True)
class Snapshot:
    """One version of the configuration, with the gates that were built from it."""

    config: Config
    pipeline: Pipeline
    rules: str | None = None
    """The text of the project's rules, where it is known."""

    @classmethod
    def of(cls, config: Config) -> Self:
        """Builds the gates, which may load a model, so call it from a worker thread."""
        return cls(config, build_pipeline(config))


@dataclass
class LiveConfig:
    """Holds the current snapshot. Code that needs one version across an `await` keeps `snapshot` in a variable."""

    snapshot: Snapshot
    judge: Judge | None = None
    """For rules with `about`. It is set while turns run, since it needs the models' libraries."""

    @property
    def config(self) -> Config:
        return self.snapshot.config

    @property
    def pipeline(self) -> Pipeline:
        return self.snapshot.pipeline
