"""The log. Libraries put tokens and message text in their own lines and errors, so none of their words get in."""

import logging
import traceback
from pathlib import Path

_OURS = ("adapters", "gates", "gateway")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if _is_ours(record):
            line = record.getMessage()
        else:
            line = f"{record.name} reported something at {record.filename}:{record.lineno}"
        if record.exc_info and (error := record.exc_info[1]):
            line += f" ({describe(error)})"
        return f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname.lower():<7} {line}"


def _is_ours(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] in _OURS


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    # What a library warns of, our own code reports in words that help.
    handler.addFilter(lambda record: _is_ours(record) or level == "debug")
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _OURS:
        logging.getLogger(name).setLevel(level.upper())


def first_cause(error: BaseException) -> BaseException:
    """What a task group's exception is really about."""
    return first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def describe(error: BaseException) -> str:
    """An unexpected error's type and where it was raised, without its text."""
    error = first_cause(error)
    frames = list(traceback.walk_tb(error.__traceback__))[-3:]
    places = " < ".join(f"{Path(frame.f_code.co_filename).name}:{line}" for frame, line in reversed(frames))
    return f"{type(error).__name__} at {places}" if places else type(error).__name__


def is_worded(error: BaseException) -> bool:
    """Our own errors are worded to be shown."""
    return type(error).__module__.partition(".")[0] in _OURS


def explained(error: BaseException) -> str:
    return str(cause) if is_worded(cause := first_cause(error)) else describe(cause)
