"""The page for `[gates.redact]`, and the two corrections: "this is not private" and "this should have been hidden"."""

from collections.abc import Callable, Collection
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from adapters.threads import in_thread
from gates.pipeline import Pipeline
from gates.redaction.entities import OPTIONAL
from gates.redaction.placeholders import placeholders_in
from gates.redaction.settings import RedactSettings
from gateway.admin.missed_values import erase_value, find_value
from gateway.common.errors import GatehouseError
from gateway.common.keys import Keys
from gateway.config.variables import escaped
from gateway.runtime.config_watcher import ConfigWatcher
from gateway.runtime.encrypted_words import encrypted_entry
from gateway.runtime.rules.draft import Draft, DraftError, Problem
from gateway.runtime.rules.sections import REDACT
from gateway.runtime.rules.tables import table_in, with_table
from gateway.store.database import Transaction
from gateway.store.redaction_examples import RedactionExample
from gateway.store.verdicts import MessageRecord
from gateway.web.console.forms import Form, path_id
from gateway.web.console.frame import Frame, Routes
from gateway.web.console.hidden_form import as_list, readable, shown_settings, type_name, with_form
from gateway.web.console.workbench import Workbench
from gateway.web.refusal import RefusalError, read_form

CONTEXT = 60
"""Characters on each side of a value that its example keeps."""
LONGEST_VALUE = 300


class HiddenPages:
    def __init__(self, frame: Frame, watcher: ConfigWatcher) -> None:
        self._frame = frame
        self._bench = Workbench(frame, watcher, REDACT, "hidden", self._with_form, self._vet)
        self.routes: Routes = [
            ("auditor", "GET", "/hidden", self._page),
            ("admin", "POST", "/hidden/examples/{id:row}/remove", self._remove_example),
            ("admin", "POST", "/messages/{id:row}/not-private", self._not_private),
            ("admin", "POST", "/messages/{id:row}/missed", self._missed),
            *self._bench.routes,
        ]

    def _with_form(self, form: Form, base: str) -> str:
        return with_form(self._frame.store.keys, form, base)

    async def _page(self, request: Request) -> Response:
        status = await self._bench.status()
        examples = await self._frame.store.run(lambda tx: tx.redaction_examples.all())
        failing = await in_thread(_failing, self._frame.live.pipeline, examples)
        in_force = self._frame.live.config.gates.redact
        values: dict[str, Any] = {
            "own": shown_settings(self._frame.store.keys, status["saved"]),
            "redact": in_force,
            "optional": sorted(OPTIONAL),
            "usual": RedactSettings(),
        }
        return await self._frame.page(request, "hidden.html", examples=examples, failing=failing, **values, **status)

    async def _vet(self, draft: Draft) -> None:
        examples = await self._frame.store.run(lambda tx: tx.redaction_examples.all())
        before, after = [
            await in_thread(_failing, each, examples) for each in (self._frame.live.pipeline, draft.pipeline)
        ]
        if broken := [examples[each] for each in after - before]:
            fate = {True: "would no longer be hidden", False: "would be hidden again"}
            fix = "If you mean that, remove its example below first."
            raise DraftError([Problem(None, f"“{each.value}” {fate[each.is_private]}. {fix}") for each in broken])

    async def _remove_example(self, request: Request) -> Response:
        def remove(tx: Transaction) -> None:
            if tx.redaction_examples.remove(path_id(request)):
                tx.actions.record(request.state.admin, "Removed an example of what is hidden")

        await self._frame.store.run(remove)
        return JSONResponse({"said": "The example is removed."})

    async def _not_private(self, request: Request) -> Response:
        placeholder = (await read_form(request)).get("placeholder", "")
        record, text = await self._message(request)
        wanted = list(placeholders_in(placeholder))[:1] if placeholder in text else []
        values = await self._frame.store.run(lambda tx: tx.vault.values(record.address, wanted))
        if not values:
            raise GatehouseError("That value was not kept. Type it on the page What is hidden, under Never hide.")
        example = _example(record, text, text.index(placeholder), len(placeholder), *values.values(), is_private=False)

        def allow(table: dict[str, Any]) -> None:
            _remove_word(self._frame.store.keys, table, example.value)
            table["allow"] = list(dict.fromkeys([*as_list(table.get("allow")), escaped(example.value)]))

        await self._correct(request, record, example, allow, "Marked a value as not private")
        return JSONResponse({"said": "From now on that value is not hidden. What is stored keeps its placeholder."})

    async def _missed(self, request: Request) -> Response:
        form = await read_form(request)
        record, text = await self._message(request)
        value = " ".join(form.get("value", "").split())
        text = " ".join(text.split())
        if not 2 <= len(value) <= LONGEST_VALUE or any(placeholders_in(value)):
            raise GatehouseError(f"Give the value alone, in 2 to {LONGEST_VALUE} characters and without a placeholder.")
        found = await in_thread(find_value, self._frame.store, value)
        if (start := text.lower().find(value.lower())) < 0 or not found.digests:
            raise GatehouseError("That does not stand in this message as whole words. Select it, or copy it exactly.")
        kind = type_name(form.get("type", "") or "PRIVATE")
        if "confirmed" not in form:
            count = len(found.digests)
            return JSONResponse({"confirm": _QUESTION.format(value=value, count=count, s="" if count == 1 else "s")})

        def hide(table: dict[str, Any]) -> None:
            if "allow" in table:
                table["allow"] = _without(as_list(table["allow"]), value)
            keys = self._frame.store.keys
            _remove_word(keys, table, value)
            listed = table.setdefault("words", {})
            key = next((each for each in listed if type_name(each) == kind), kind)
            listed[key] = [*as_list(listed.get(key)), encrypted_entry(keys, value)]

        example = _example(record, text, start, len(value), value, is_private=True)
        await self._correct(request, record, example, hide, "Hid a missed value, and erased what was stored of it")
        erased = await in_thread(erase_value, self._frame.store, value)
        said = f"That value is hidden from now on. Messages erased: {len(erased.digests)}."
        return JSONResponse({"said": said, "go": "hidden"})

    async def _correct(
        self,
        request: Request,
        record: MessageRecord,
        example: RedactionExample,
        edit: Callable[[dict[str, Any]], None],
        what: str,
    ) -> None:
        def change(saved: str) -> str:
            edit(table := table_in(saved, REDACT))
            return with_table(saved, REDACT, table)

        def keep(tx: Transaction) -> None:
            authors = record.envelope.authors if record.envelope else ()
            tx.redaction_examples.add(example, record.address.chat_id, authors)
            tx.actions.record(request.state.admin, what, message_id=record.id)

        made = await self._bench.change(request, change)
        if await in_thread(_failing, self._frame.live.pipeline, {0: example}):
            raise GatehouseError(f"{self._bench.said(made)} It has no effect on this value: see What is hidden.")
        await self._frame.store.run(keep)

    async def _message(self, request: Request) -> tuple[MessageRecord, str]:
        """With all that the page shows of it: its text, its replies, and its calls' results."""

        def read(tx: Transaction) -> tuple[MessageRecord, str]:
            if not ((record := tx.verdicts.get(path_id(request))) and (envelope := record.envelope)):
                raise RefusalError(404, "That message has no stored text.", "It may have been erased.")
            texts = [envelope.message.text, *(each.text for each in envelope.enclosures)]
            texts += [each.text for each in tx.outbox.replies_to(record.id, record.turn_id)]
            return record, "\n".join([*texts, *(each.result for each in tx.calls.of_turn(record.lead_id or record.id))])

        return await self._frame.store.run(read)


_QUESTION = (
    "Hide “{value}” from now on, and erase the {count} stored message{s} with it, answers included? That cannot be "
    "undone. What a model has already read cannot be taken back."
)


def _example(
    record: MessageRecord, text: str, start: int, length: int, value: str, *, is_private: bool
) -> RedactionExample:
    before = text[max(start - CONTEXT, 0) : start]
    after = text[start + length : start + length + CONTEXT]
    return RedactionExample(
        before=before, value=value, after=after, is_private=is_private, channel=record.address.channel
    )


def _failing(pipeline: Pipeline, examples: dict[int, RedactionExample]) -> set[int]:
    def is_hidden(example: RedactionExample) -> bool:
        start = len(example.before)
        findings = pipeline.redaction.detector.find(example.text, channel=example.channel)
        return any(
            at.treatment != "leave" and at.start < start + len(example.value) and start < at.end for at in findings
        )

    return {key for key, example in examples.items() if is_hidden(example) != example.is_private}


def _remove_word(keys: Keys, table: dict[str, Any], value: str) -> None:
    for kind, listed in table.get("words", {}).items():
        table["words"][kind] = [each for each in as_list(listed) if readable(keys, each).casefold() != value.casefold()]


def _without(listed: Collection[str], value: str) -> list[str]:
    return [each for each in listed if each.casefold() != value.casefold()]
