"""The list of chats, and the page on which one chat's own settings are changed."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from gateway.runtime.config_watcher import ConfigWatcher
from gateway.runtime.rules.sections import CHATS
from gateway.runtime.rules.tables import table_in, with_table
from gateway.web.console.forms import Form, as_typed, channel_and_id, lines, parameter, prefixed, words
from gateway.web.console.frame import Frame, Routes
from gateway.web.console.hidden_form import as_list, type_name
from gateway.web.console.workbench import Workbench

SHOWN = 100


class ChatPages:
    def __init__(self, frame: Frame, watcher: ConfigWatcher) -> None:
        self._frame = frame
        self._bench = Workbench(frame, watcher, CHATS, "chats", _with_form)
        self.routes: Routes = [
            ("auditor", "GET", "/chats", self._list),
            ("auditor", "GET", "/chats/show", self._chat),
            *self._bench.routes,
        ]

    async def _list(self, request: Request) -> Response:
        typed = parameter(request, "words")
        config = self._frame.live.config
        entries = {
            each.key: each for each in await self._frame.store.run(lambda tx: tx.directory.search("chat", typed))
        }
        met = {key.casefold() for key in entries}
        unmet = [key for key in config.chats if key.casefold() not in met and typed.casefold() in key.casefold()]
        own = {key.casefold(): each.model_dump(exclude_defaults=True) for key, each in config.chats.items()}
        keys = sorted([*entries, *unmet], key=lambda key: key.casefold() not in own)
        values: dict[str, Any] = {
            "keys": keys[:SHOWN],
            "total": len(keys),
            "entries": entries,
            "own": own,
            "typed": typed,
        }
        return await self._frame.page(request, "chats.html", **values, **await self._bench.status())

    async def _chat(self, request: Request) -> Response:
        channel, chat_id = channel_and_id(parameter(request, "id"))
        status = await self._bench.status()
        tables = table_in(status["saved"], CHATS)
        table = tables.get(_spelling(tables, f"{channel}:{chat_id}"), {})
        own = {name: as_typed(str(table.get(name, ""))) for name in ("agent", "instructions", "language", "answers")}
        lists = {name: as_list(table[name]) if name in table else None for name in ("knowledge", "tools")}
        values: dict[str, Any] = {
            "key": f"{channel}:{chat_id}",
            "entry": await self._frame.store.run(lambda tx: tx.directory.get("chat", channel, chat_id)),
            "own": own | lists | {"treat": {type_name(name): each for name, each in table.get("treat", {}).items()}},
            "config": self._frame.live.config,
        }
        return await self._frame.page(request, "chat.html", **values, **status)


def _spelling(tables: dict[str, Any], key: str) -> str:
    return next((each for each in tables if "".join(each.split()).casefold() == key.casefold()), key)


def _with_form(form: Form, base: str) -> str:
    if "chat" not in form:
        return base
    tables = table_in(base, CHATS)
    key = _spelling(tables, form["chat"])
    old = tables.get(key, {})
    typed: dict[str, Any] = {}
    for name in ("agent", "answers", "language", "instructions"):
        is_unchanged = name in old and as_typed(str(old[name])).strip() == form.get(name, "").replace("\r", "").strip()
        typed[name] = old[name] if is_unchanged else words(form, name) or None
    typed["knowledge"] = list(prefixed(form, "collection")) if form.get("knowledge") == "some" else None
    typed["tools"] = lines(form, "tool_names") if form.get("tools") == "some" else None
    typed["treat"] = {name: each for name, each in prefixed(form, "treat").items() if each} or None
    tables[key] = {name: value for name, value in (old | typed).items() if value is not None}
    return with_table(base, CHATS, {name: table for name, table in tables.items() if table})
