"""The Rules pages: the list of sentences, the form, and the text editor. All three change the same text."""

from collections.abc import Callable
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from adapters.threads import in_thread
from gates.rules.recipes import RECIPES
from gates.rules.settings import Rule
from gates.rules.variables import VARIABLES
from gateway.admin.rules.book import EditedMeanwhileError
from gateway.common.clock import now
from gateway.runtime.config_watcher import ConfigWatcher
from gateway.runtime.rules.changes import blocks_of
from gateway.runtime.rules.draft import tables_of
from gateway.runtime.rules.sections import RULES
from gateway.store.database import Transaction
from gateway.store.monthly_counts import month_of
from gateway.web.console.forms import Form, field, parameter
from gateway.web.console.frame import Frame, Routes
from gateway.web.console.rule_form import shown_rules, with_form, with_keys
from gateway.web.console.workbench import Workbench, fingerprint
from gateway.web.refusal import RefusalError, read_form

Blocks = dict[str, str]


class RulesPages:
    def __init__(self, frame: Frame, watcher: ConfigWatcher) -> None:
        self._frame = frame
        self._bench = Workbench(frame, watcher, RULES, "rules", _compose)
        buttons: dict[str, Callable[[Blocks, str], Blocks]] = {
            "switch": _switch,
            "up": partial(_move, -1),
            "down": partial(_move, 1),
            "remove": _remove,
        }
        self.routes: Routes = [
            ("auditor", "GET", "/rules", self._list),
            ("admin", "GET", "/rules/form", self._form),
            ("admin", "GET", "/rules/text", self._editor),
            *(("admin", "POST", f"/rules/{name}", partial(self._press, edit)) for name, edit in buttons.items()),
            *self._bench.routes,
        ]

    async def _list(self, request: Request) -> Response:
        def count(tx: Transaction) -> dict[str, int]:
            tx.monthly_counts.roll_up()
            return {
                name: each for (name,), each in tx.monthly_counts.sums("rule", "name", month=month_of(now())).items()
            }

        status = await self._bench.status()
        rules = await in_thread(shown_rules, status["saved"])
        own = {each.rule.name for each in rules if each.rule}
        others = [each.name for each in self._frame.live.config.gates.rules if each.name not in own]
        values: dict[str, Any] = {
            "rules": rules,
            "others": others if status["in_force"] else [],
            "fingerprint": fingerprint,
        }
        counts = await self._frame.store.run(count, durable=False)
        return await self._frame.page(request, "rules.html", counts=counts, **values, **status)

    async def _form(self, request: Request) -> Response:
        status = await self._bench.status()
        shown = None
        if name := parameter(request, "name"):
            shown = next((each for each in await in_thread(shown_rules, status["saved"]) if each.name == name), None)
            if not (shown and shown.what):
                raise RefusalError(404, "That rule is gone, or can only be edited as text.", "See the list of rules.")
        people = await self._frame.store.run(lambda tx: tx.directory.search("person"))
        values: dict[str, Any] = {
            "shown": shown,
            "people": people,
            "recipes": RECIPES,
            "config": self._frame.live.config,
        }
        return await self._frame.page(request, "rule_form.html", **values, **status)

    async def _editor(self, request: Request) -> Response:
        reference: dict[str, Any] = {"keys": Rule.model_fields, "variables": list(VARIABLES["message"])}
        file = self._frame.live.config.file
        return await self._frame.page(request, "rule_text.html", file=file, **reference, **await self._bench.status())

    async def _press(self, edit: Callable[[Blocks, str], Blocks], request: Request) -> Response:
        """A button acts only on the rule as the admin read it, and in the place where they saw it."""
        form = await read_form(request)

        def change(saved: str) -> str:
            blocks = blocks_of(saved)
            name = field(form, "name")
            if name not in blocks or form.get("seen") != fingerprint(blocks[name], list(blocks).index(name)):
                raise EditedMeanwhileError(RULES)
            return "\n".join(edit(blocks, name).values())

        return JSONResponse({"said": self._bench.said(await self._bench.change(request, change)), "go": "rules"})


def _compose(form: Form, base: str) -> str:
    if "rules" in form:
        return field(form, "rules")
    return with_form(form, base) if "what" in form else base


def _switch(blocks: Blocks, name: str) -> Blocks:
    table = tables_of(blocks[name])[0]
    was_on = table.pop("enabled", True)
    return blocks | {name: with_keys(blocks[name], table | ({"enabled": False} if was_on else {}))}


def _move(step: int, blocks: Blocks, name: str) -> Blocks:
    order = list(blocks)
    place = order.index(name)
    order.insert(max(place + step, 0), order.pop(place))
    return {each: blocks[each] for each in order}


def _remove(blocks: Blocks, name: str) -> Blocks:
    return {each: block for each, block in blocks.items() if each != name}
