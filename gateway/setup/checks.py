"""Runs checks concurrently, each with a time limit, and turns their errors into diagnoses."""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import anyio

from adapters.adapter import AdapterSettings, ConnectionLostError
from adapters.calls import CallError
from adapters.guide import Diagnosis, problem, warning
from gateway.common.logs import describe, first_cause, is_own_error
from gateway.web.settings import HttpSettings

SECONDS = 30
OUT_OF_REACH = "Check the network, any proxy, and the address in the configuration."


@dataclass(frozen=True)
class Check:
    """Import what it needs before making it, so that a slow import is not taken for a silent server."""

    name: str
    run: Callable[[], AsyncIterator[Diagnosis]]


@dataclass
class Report:
    name: str
    diagnoses: list[Diagnosis] = field(default_factory=list)
    finished: bool = False
    """False if it raised or ran out of time. Its last diagnosis then says so."""

    @property
    def has_problems(self) -> bool:
        return any(each.status == "problem" for each in self.diagnoses)


def channel_check(name: str, settings: AdapterSettings, http: HttpSettings) -> Check:
    async def unchecked() -> AsyncIterator[Diagnosis]:
        yield warning("this channel has no check of its own", "Start `gatehouse run`, and read the log.")

    webhook_url = f"{str(http.public_url or f'http://{http.listen}').rstrip('/')}/webhooks/{name}"
    return Check(name, partial(guide.examine, settings, webhook_url) if (guide := settings.guide()) else unchecked)


def run_checks(checks: Sequence[Check], seconds: float = SECONDS) -> list[Report]:
    reports = [Report(check.name) for check in checks]

    async def run_all() -> None:
        async with anyio.create_task_group() as tasks:
            for check, report in zip(checks, reports, strict=True):
                tasks.start_soon(_run, check, report, seconds)

    anyio.run(run_all)
    return reports


async def _run(check: Check, report: Report, seconds: float) -> None:
    try:
        with anyio.fail_after(seconds):
            async for diagnosis in check.run():
                report.diagnoses.append(diagnosis)
        report.finished = True
    except TimeoutError:
        report.diagnoses.append(problem(f"no answer within {seconds:g} seconds", OUT_OF_REACH))
    except Exception as error:
        report.diagnoses.append(_diagnosis_of(first_cause(error)))


def _diagnosis_of(error: BaseException) -> Diagnosis:
    """Leaves out a library's message, which can hold a token."""
    if isinstance(error, ConnectionLostError) and not (isinstance(error, CallError) and error.failure == "credentials"):
        return problem(str(error), OUT_OF_REACH)
    if is_own_error(error):
        return split(str(error), "Check its keys in the configuration.")
    if isinstance(error, OSError) and error.filename:
        return problem(f"{error.filename}: {error.strerror}", "Run this as the daemon's user, or fix the permissions.")
    return problem(
        f"the answer was not understood ({describe(error)})", "Check its address. If that is right, report it."
    )


def split(message: str, usual_fix: str) -> Diagnosis:
    """Makes a diagnosis of one of the gateway's errors, which read `Cause. Fix.` or `cause: fix`."""
    cause, _, fix = message.partition(". ") if ". " in message else message.rpartition(": ")
    if not cause:
        return problem(message, usual_fix)
    return problem(cause, f"{fix[:1].upper()}{fix[1:].removesuffix('.')}.")
