"""Trying, previewing, saving and undoing a section of the configuration, for whichever form or editor changes it.

A page sends the saved text that it began with and its own fields with each request, so nothing typed is kept here.
"""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from adapters.threads import in_thread
from gates.pipeline import Pipeline, sanitised
from gates.sample import Sample
from gates.sources import Direction
from gateway.admin.dry_run import DryRun, try_with_judge
from gateway.admin.rules.book import EditedMeanwhileError, Rulebook
from gateway.admin.rules.preview import preview
from gateway.common.errors import ConfigError
from gateway.config.rule_checks import judge_warnings
from gateway.runtime.config_watcher import ConfigWatcher
from gateway.runtime.rules.changes import differences, merged
from gateway.runtime.rules.draft import MAX_CHARACTERS, Draft, DraftError, Problem, only_section
from gateway.runtime.rules.file import SectionFile
from gateway.runtime.rules.sections import Section
from gateway.runtime.rules.tables import Conflict
from gateway.store.database import Transaction
from gateway.store.rule_versions import Version
from gateway.web.console.forms import Form, field, path_id, prefixed
from gateway.web.console.frame import Frame, Routes
from gateway.web.pages import spliced
from gateway.web.refusal import read_form

MAX_BYTES = 20 * MAX_CHARACTERS  # two texts, in which a letter may take nine bytes
_DIRECTIONS: dict[str, Direction] = {"reply": "reply", "tool_result": "tool_result"}
Answer = dict[str, Any]
Compose = Callable[[Form, str], str]
"""Gives the text that a page's fields make of the one that the page began with."""


class _ConflictsError(Exception):
    def __init__(self, conflicts: list[Conflict]) -> None:
        self.conflicts = conflicts


def fingerprint(*texts: object) -> str:
    """A page sends it back with a button, to show that the admin saw what is there now."""
    return hashlib.sha256(repr(texts).encode(errors="replace")).hexdigest()[:16]


@dataclass
class Workbench:
    frame: Frame
    watcher: ConfigWatcher
    section: Section
    path: str
    """Of the page that has the history, such as `rules`."""
    compose: Compose
    vet: Callable[[Draft], Awaitable[None]] | None = None
    """Raises `DraftError` for a draft that is valid, but must not be saved."""
    _latest: Pipeline | None = None

    @property
    def routes(self) -> Routes:
        steps = {"check": self._check, "preview": self._preview, "save": self._save, "{id:row}/compare": self._compare}
        return [
            *(("admin", "POST", f"/{self.path}/{name}", partial(self._answer, step)) for name, step in steps.items()),
            ("admin", "POST", f"/{self.path}/undo", self._go_back),
            ("admin", "POST", f"/{self.path}/{{id:row}}/restore", self._go_back),
        ]

    @property
    def book(self) -> Rulebook:
        """With the gates of the latest draft, whose detector the next is likely to share."""
        live = self.frame.live
        return Rulebook(self.frame.store, live.config, self._latest or live.pipeline, self.section)

    async def status(self) -> Answer:
        """What every page of this section shows. If the file cannot be read, `saved` is the text that is in force."""
        book = self.book
        shared = self.frame.store.shared
        try:
            saved = await book.saved()
            obstacle = "" if shared else await in_thread(lambda: SectionFile(book.config.file).obstacle)
        except ConfigError:
            saved = None
            obstacle = "The file has a mistake, which must be undone or fixed first."
        if self.watcher.texts.get(self.section) != saved and not self.watcher.problem:  # edited a moment ago
            await self.watcher.caught_up()
        in_force = self.watcher.texts.get(self.section, "")
        versions = await book.history()
        current = next((each for each in versions if not each.aside), None)
        return {
            "url": self.path,
            "noun": self.section.noun,
            "saved": in_force if saved is None else saved,
            "seen": fingerprint(saved),
            "versions": versions,
            "current": current if current and current.text == saved else None,
            "undo": None if saved is None else await book.undo_target(saved),
            "in_force": in_force == saved,
            "problem": self.watcher.problem,
            "broken": await in_thread(self.watcher.refused_edit),
            "obstacle": obstacle,
            "shared": shared,
            "channels": list(book.config.access),
            "sample_chats": await self.frame.store.run(lambda tx: tx.directory.search("chat")),
        }

    async def change(self, request: Request, edit: Callable[[str], str]) -> Version:
        """Makes one small change to whatever is saved now, and returns once it is in force or refused."""
        saved = await self.book.saved()
        text = await in_thread(edit, saved)
        made = await self.book.save(text, saved, request.state.admin)
        await self.watcher.caught_up()
        return made

    def said(self, made: Version) -> str:
        saved = f"Version {made.number} is saved"
        if self.watcher.texts.get(self.section) != made.text:
            return f"{saved}, but not in force. {self.watcher.problem or 'Reload in a moment to see.'}"
        return f"{saved} and in force: {made.change}."

    async def _answer(self, step: Callable[[Request, Form], Awaitable[Answer]], request: Request) -> Response:
        """`parts` holds HTML by the id of the element that it goes into."""
        form = await read_form(request, MAX_BYTES)
        try:
            return JSONResponse({"problems": [], **await step(request, form)})
        except _ConflictsError as error:
            versions = await self.book.history()
            conflicts = {fingerprint(each): each for each in error.conflicts}
            values: dict[str, Any] = {"conflicts": conflicts, "by": versions[0].author if versions else "somebody"}
            return JSONResponse({"problems": [], "parts": await self._parts(request, "conflicts", **values)}, 409)
        except DraftError as error:
            return JSONResponse({"problems": [asdict(each) for each in error.problems]}, 422)

    async def _draft(self, text: str) -> Draft:
        draft = await self.book.check(text)
        is_usual = draft.pipeline.redaction.settings == self.frame.live.config.gates.redact
        self._latest = None if is_usual else draft.pipeline
        if self.vet:
            await self.vet(draft)
        return draft

    async def _merged(self, form: Form) -> tuple[str, Draft]:
        """The saved text, and a draft with both the page's change and any that were saved since it was opened."""
        saved = await self.book.saved()
        base = field(form, "base")
        picked = prefixed(form, "choice")

        def join() -> str:
            ours = only_section(self.compose(form, only_section(base, self.section, limited=False)), self.section)
            text, conflicts = merged(base, ours, saved, {}, self.section)
            if any(fingerprint(each) not in picked for each in conflicts):
                raise _ConflictsError(conflicts)
            choices = {each: picked[fingerprint(each)] == "ours" for each in conflicts}
            return merged(base, ours, saved, choices, self.section)[0] if conflicts else text

        text = await in_thread(join)
        try:
            return saved, await self._draft(text)
        except DraftError as error:
            if base == saved:
                raise
            # The lines are those of the merged text, which the editor does not hold.
            raise DraftError([Problem(None, each.words) for each in error.problems]) from None

    async def _check(self, request: Request, form: Form) -> Answer:
        base = field(form, "base")
        draft = await self._draft(
            await in_thread(lambda: self.compose(form, only_section(base, self.section, limited=False)))
        )
        text = sanitised(form.get("sample_text", ""))
        on = _DIRECTIONS.get(form.get("sample_on", ""), "message")
        has_judge = any(rule.about and rule.enabled and on in rule.on for rule in draft.config.gates.rules)
        trial = None
        if text.strip() and (not has_judge or "judge" in form):  # a judge costs money, so not at each key press
            sample = await self.frame.store.run(lambda tx: _sample(tx, form, text), durable=False)
            trial = await try_with_judge(self.frame.store, draft.config, draft.pipeline, sample, on=on)
        values: dict[str, Any] = {
            "trial": trial,
            "shown": trial and _highlighted(text, trial),
            "text": text,
            "draft": draft,
        }
        values |= {"warnings": judge_warnings(draft.config), "url": self.path, "form": form}
        return {"parts": await self._parts(request, "trial", "remarks", **values)}

    async def _preview(self, request: Request, form: Form) -> Answer:
        saved, draft = await self._merged(form)
        try:
            before = (await self.book.check(saved)).config
        except DraftError:
            before = self.frame.live.config
        result = await preview(self.frame.store, before, draft, judge="judge" in form)
        return {"parts": await self._parts(request, "preview", preview=result)}

    async def _compare(self, request: Request, form: Form) -> Answer:
        version = await self.book.version(path_id(request))
        saved = await self.book.saved()
        values: dict[str, Any] = {"version": version, "url": self.path, "seen": fingerprint(saved)}
        html = await self._parts(request, "version", lines=await in_thread(differences, saved, version.text), **values)
        return {"parts": {f"version-{version.number}": html["version"]}}

    async def _save(self, request: Request, form: Form) -> Answer:
        saved, draft = await self._merged(form)
        made = await self.book.save(draft.text, saved, request.state.admin)
        await self.watcher.caught_up()
        said = self.said(made) if draft.text != saved else "Nothing has changed."
        if field(form, "base") != saved:
            said += " What others saved meanwhile is kept."
        return {"said": " ".join([said, *judge_warnings(draft.config)]), "go": self.path}

    async def _go_back(self, request: Request) -> Response:
        """Only from the text that the page showed, or it would take back a change that this admin has not seen."""
        book = self.book
        if (await read_form(request)).get("seen") != fingerprint(saved := await book.saved()):
            raise EditedMeanwhileError(self.section)
        if "id" in request.path_params:
            made = await book.restore(path_id(request), saved, request.state.admin)
        else:
            made = await book.undo(saved, request.state.admin)
        await self.watcher.caught_up()
        return JSONResponse({"said": self.said(made), "go": self.path})

    async def _parts(self, request: Request, *names: str, **values: Any) -> dict[str, str]:
        made = {name: await self.frame.fragment(request, f"workbench/{name}.html", **values) for name in names}
        return {name: bytes(response.body).decode().strip() for name, response in made.items()}


def _sample(tx: Transaction, form: Form, text: str) -> Sample:
    channel, _, chat_id = form.get("sample_chat", "").partition(":")
    user_id = sanitised(form.get("sample_user", "")).strip()
    if user_id and len(named := tx.directory.find("person", user_id, channel if chat_id else "")) == 1:
        channel = named[0].channel
        user_id = named[0].id
    given = {"channel": channel, "chat_id": chat_id, "user_id": user_id}
    known = {key: value for key, value in given.items() if value}
    return Sample.model_validate({"text": text, "direct": not chat_id, "voice": "sample_voice" in form} | known)


def _highlighted(text: str, trial: DryRun) -> Markup:
    mark = Markup('<mark data-type="{}">{}</mark>')
    return spliced(text, ((at.start, at.end, mark.format(at.type, text[at.start : at.end])) for at in trial.findings))
