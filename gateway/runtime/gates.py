"""Builds the gates from the configuration."""

from gates.pipeline import Pipeline
from gates.redaction.detector import Detector
from gateway.common.errors import ConfigError
from gateway.config.model import Config
from gateway.config.problems import located
from gateway.runtime.chats import chats_of
from gateway.runtime.encrypted_words import detector_settings


def build_pipeline(config: Config, previous: Pipeline | None = None, *, trust_placeholders: bool = False) -> Pipeline:
    """Verifies the rules' examples too. Call it from a worker thread: the first use of a names model downloads it."""
    redact = config.gates.redact
    if previous and previous.redaction.settings == redact:
        detector = previous.redaction.detector
    elif redact.names:
        from gateway.weights.names import names_folder

        detector = Detector(detector_settings(config), names_folder(config.model_source(redact.names_model)))
    else:
        detector = Detector(detector_settings(config))
    chats = chats_of(config)
    pipeline = Pipeline(
        config.gates, detector, config.access, config.roles, chats, trust_placeholders=trust_placeholders
    )
    failures = [
        located(config.file, ("gates", "rules", index, "examples", position), f"{why}: correct one or the other")
        for index, gate in enumerate(pipeline.rules)
        for position, why in gate.failed_examples()
    ]
    if failures:
        raise ConfigError("\n".join(failures))
    return pipeline
