"""Sets up the log. Libraries put tokens and message text in their lines and errors, so their text is never logged."""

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
    # Our own code reports the same failures with a cause and a fix.
    handler.addFilter(lambda record: _is_ours(record) or level == "debug")
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _OURS:
        logging.getLogger(name).setLevel(level.upper())


def first_cause(error: BaseException) -> BaseException:
    """Unwraps a task group's exception to the first error in it."""
    return first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def describe(error: BaseException) -> str:
    """An unexpected error's type and where it was raised, without its text."""
    error = first_cause(error)
    frames = list(traceback.walk_tb(error.__traceback__))[-3:]
    places = " < ".join(f"{Path(frame.f_code.co_filename).name}:{line}" for frame, line in reversed(frames))
    return f"{type(error).__name__} at {places}" if places else type(error).__name__


def is_own_error(error: BaseException) -> bool:
    """Whether it is one of our own errors, whose messages are safe to show."""
    return type(error).__module__.partition(".")[0] in _OURS


def explained(error: BaseException) -> str:
    """The message of one of our own errors, and only the type and place of any other."""
    return str(cause) if is_own_error(cause := first_cause(error)) else describe(cause)
