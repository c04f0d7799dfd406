"""Reads what an admin has typed or ticked, in a form or in a page's address."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from starlette.requests import Request

from gates.pipeline import sanitised
from gateway.config.variables import Expansion, escaped
from gateway.runtime.rules.draft import DraftError, Problem
from gateway.web.refusal import RefusalError

LARGEST_ID = 2**31 - 1
LONGEST_PARAMETER = 300
Form = Mapping[str, str]


def path_id(request: Request) -> int:
    return min(int(request.path_params["id"]), LARGEST_ID)


def parameter(request: Request, name: str) -> str:
    typed = " ".join(request.query_params.get(name, "").split())
    if len(typed) > LONGEST_PARAMETER or re.search("[\0-\x1f]", typed):
        raise RefusalError(400, f"`{name}` is too long, or is not plain text.", "Clear it.")
    return typed


def number(request: Request, name: str) -> int | None:
    if not (typed := request.query_params.get(name, "")):
        return None
    if not (typed.isascii() and typed.isdigit() and len(typed) < 19):
        raise RefusalError(400, f"`{name}` is not an id.", "Use the list's own links.")
    return min(int(typed), LARGEST_ID)


def span(request: Request, timezone: str) -> tuple[datetime | None, datetime | None]:
    """From the start of the day `since` to the end of the day `until`."""

    def midnight(name: str, days_later: int) -> datetime | None:
        if not (typed := parameter(request, name)):
            return None
        try:
            day = min(max(date.fromisoformat(typed), date(2000, 1, 1)), date(9000, 1, 1))
        except ValueError:
            raise RefusalError(400, f"`{name}` is not a date.", "Write it as 2026-12-31.") from None
        return datetime.combine(day + timedelta(days=days_later), time(), ZoneInfo(timezone))

    return midnight("since", 0), midnight("until", 1)


def channel_and_id(key: str) -> tuple[str, str]:
    channel, _, rest = key.partition(":")
    if not (channel and rest and key.isprintable()):
        raise RefusalError(404, "That is not the id of a person or a chat.", "Use the list's own links.")
    return channel.lower(), rest


def field(form: Form, name: str) -> str:
    """An empty text may remove a whole section, so a field that is missing must not pass for one."""
    if name not in form:
        raise RefusalError(400, f"The field `{name}` is missing.", "Reload the page.")
    return form[name].replace("\r\n", "\n")


def words(form: Form, name: str) -> str:
    """A text as the configuration must hold it, so that it reads no variable."""
    return escaped(sanitised(form.get(name, "")).replace("\r\n", "\n").strip())


def as_typed(setting: str) -> str:
    """The inverse of `words`. A text that does read a variable is shown as it stands."""
    expanded = (expansion := Expansion({})).of(setting)
    return setting if expansion.read else str(expanded)


def lines(form: Form, name: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, words(form, name).split("\n")))))


def prefixed(form: Form, prefix: str) -> dict[str, str]:
    """The fields named `prefix:key`, by key. For checkboxes, those that are ticked."""
    return {name.removeprefix(f"{prefix}:"): value for name, value in form.items() if name.startswith(f"{prefix}:")}


def incomplete(what_to_do: str) -> DraftError:
    return DraftError([Problem(None, what_to_do)])
