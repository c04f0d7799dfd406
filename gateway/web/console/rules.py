"""The Rules page. Its script sends the unsaved rules with each request, so nothing that is typed is kept here."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from adapters.threads import in_thread
from gates.pipeline import sanitised
from gates.rules.condition import VARIABLES
from gates.rules.settings import Rule
from gates.sample import Sample
from gateway.admin.dry_run import DryRun, try_message
from gateway.admin.rules.book import EditedMeanwhileError, Rulebook
from gateway.admin.rules.preview import preview
from gateway.common.errors import GatehouseError
from gateway.runtime.config_watcher import ConfigWatcher
from gateway.runtime.rules.changes import differences, merged, summary
from gateway.runtime.rules.draft import MAX_CHARACTERS, DraftError, only_rules
from gateway.runtime.rules.file import RulesFile
from gateway.store.rule_versions import Version
from gateway.web.console.frame import Frame, path_id
from gateway.web.pages import spliced
from gateway.web.refusal import RefusalError, read_form
from gateway.web.signin import Endpoint

MAX_BYTES = 20 * MAX_CHARACTERS  # two texts, in which a letter may take nine bytes
Form = dict[str, str]
Answer = dict[str, Any]


class RulesPage:
    def __init__(self, frame: Frame, watcher: ConfigWatcher) -> None:
        self._frame = frame
        self._watcher = watcher
        self.routes: list[tuple[str, str, Endpoint]] = [
            ("GET", "/rules", self._page),
            ("POST", "/rules/check", partial(self._answer, self._check)),
            ("POST", "/rules/preview", partial(self._answer, self._preview)),
            ("POST", "/rules/save", partial(self._answer, self._save)),
            ("POST", "/rules/undo", partial(self._answer, self._undo)),
            ("POST", "/rules/{id:row}/restore", partial(self._answer, self._restore)),
            ("POST", "/rules/{id:row}/compare", partial(self._answer, self._compare)),
        ]

    @property
    def _book(self) -> Rulebook:
        return Rulebook(self._frame.store, self._frame.live.config, self._frame.live.pipeline)

    async def _page(self, request: Request) -> Response:
        config = self._frame.live.config
        shared = self._frame.store.shared
        obstacle = ""
        if not shared:
            obstacle = await in_thread(lambda: RulesFile(config.file).obstacle)
        values: Answer = {"file": config.file, "obstacle": obstacle, "channels": list(config.access)}
        reference: Answer = {"keys": Rule.model_fields, "variables": list(VARIABLES["message"])}
        return await self._frame.page(request, "rules.html", **values, **reference, **await self._status())

    async def _answer(self, step: Callable[[Request, Form], Awaitable[Answer]], request: Request) -> Response:
        """`parts` holds HTML by the id of the element that it goes into."""
        form = await read_form(request, MAX_BYTES)
        try:
            try:
                return JSONResponse({"problems": [], **await step(request, form)})
            except EditedMeanwhileError as error:
                return JSONResponse(await self._meanwhile(request, form, error.rules), 409)
        except DraftError as error:
            return JSONResponse({"problems": [asdict(each) for each in error.problems]}, 422)

    async def _check(self, request: Request, form: Form) -> Answer:
        draft = await self._book.check(_field(form, "rules"))
        text = sanitised(form.get("text", ""))
        given = {key: form.get(key, "").strip() or None for key in ("channel", "user_id", "chat_id")}
        sample = Sample.model_validate({"text": text, "direct": not given["chat_id"], "voice": "voice" in form} | given)
        trial = await in_thread(try_message, draft.pipeline, sample) if text.strip() else None
        highlighted = trial and _highlighted(text, trial)
        return {"parts": await self._parts(request, "trial", "layers", trial=trial, shown=highlighted, draft=draft)}

    async def _preview(self, request: Request, form: Form) -> Answer:
        draft = await self._book.check(_field(form, "rules"))
        result = await preview(self._frame.store, self._frame.live.config, draft)
        return {"parts": await self._parts(request, "preview", preview=result)}

    async def _compare(self, request: Request, form: Form) -> Answer:
        version = await self._book.version(path_id(request))
        lines = await in_thread(differences, await self._book.saved(), version.text)
        html = await self._parts(request, "version", version=version, lines=lines)
        return {"parts": {f"version-{version.number}": html["version"]}}

    async def _save(self, request: Request, form: Form) -> Answer:
        made = await self._book.save(_field(form, "rules"), _field(form, "base"), request.state.admin)
        return await self._saved(request, made)

    async def _undo(self, request: Request, form: Form) -> Answer:
        return await self._saved(request, await self._book.undo(_field(form, "base"), request.state.admin))

    async def _restore(self, request: Request, form: Form) -> Answer:
        made = await self._book.restore(path_id(request), _field(form, "base"), request.state.admin)
        return await self._saved(request, made)

    async def _saved(self, request: Request, made: Version) -> Answer:
        await self._watcher.caught_up()
        status = await self._status()
        parts = await self._parts(request, "status", "history", "result", made=made, lines=None, **status)
        return {"rules": status["saved"], "base": status["saved"], "parts": parts}

    async def _meanwhile(self, request: Request, form: Form, theirs: str) -> Answer:
        """Nothing is saved. The editor gets both changes, for the admin to look at and save."""

        def join() -> tuple[str, Answer]:
            base = ""
            ours = only_rules(form.get("rules", form["base"]))
            with suppress(GatehouseError):
                base = only_rules(form["base"], limited=False)
            return merged(base, ours, theirs), {"lines": differences(base, theirs), "change": summary(base, theirs)}

        rules, result = await in_thread(join)
        parts = await self._parts(request, "status", "history", "result", made=None, **result, **await self._status())
        return {"problems": [], "rules": rules, "base": theirs, "parts": parts}

    async def _status(self) -> Answer:
        book = self._book
        live = self._frame.live
        if live.snapshot.rules != (saved := await book.saved()) and not self._watcher.problem:  # edited a moment ago
            await self._watcher.caught_up()
        versions = await book.history()
        current = next((each for each in versions if not each.aside), None)
        return {
            "saved": saved,
            "versions": versions,
            "current": current if current and current.text == saved else None,
            "undo": await book.undo_target(saved),
            "in_force": live.snapshot.rules == saved,
            "problem": self._watcher.problem,
            "shared": self._frame.store.shared,
        }

    async def _parts(self, request: Request, *names: str, **values: Any) -> dict[str, str]:
        made = {name: await self._frame.fragment(request, f"rules/{name}.html", **values) for name in names}
        return {name: bytes(response.body).decode().strip() for name, response in made.items()}


def _field(form: Form, name: str) -> str:
    """An empty `rules` removes them all, so one that is missing must not pass for that."""
    if name not in form:
        raise RefusalError(400, f"The field `{name}` is missing.", "Reload the page.")
    return form[name]


def _highlighted(text: str, trial: DryRun) -> Markup:
    mark = Markup('<mark data-type="{}">{}</mark>')
    return spliced(text, ((at.start, at.end, mark.format(at.type, text[at.start : at.end])) for at in trial.findings))
