"""The list of people, and a person's page with their access, roles, cost and open work."""

from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from adapters.threads import in_thread
from gateway.admin import actions
from gateway.admin.erasure import forget_user
from gateway.admin.people import standing_of
from gateway.common.errors import GatehouseError
from gateway.config.variables import escaped
from gateway.domain.usage import today
from gateway.runtime.config_watcher import ConfigWatcher
from gateway.runtime.rules.sections import REVOKED
from gateway.runtime.rules.tables import table_in, with_table
from gateway.store.database import Transaction
from gateway.store.verdicts import Filter
from gateway.web.console.forms import channel_and_id, parameter
from gateway.web.console.frame import Frame, Routes
from gateway.web.console.hidden_form import as_list
from gateway.web.console.workbench import Workbench
from gateway.web.refusal import RefusalError, read_form

SHOWN = 100
MESSAGES_SHOWN = 5


class PeoplePages:
    def __init__(self, frame: Frame, watcher: ConfigWatcher) -> None:
        self._frame = frame
        self._revoked = Workbench(frame, watcher, REVOKED, "people", lambda _, base: base)
        self.routes: Routes = [
            ("auditor", "GET", "/people", self._list),
            ("auditor", "GET", "/people/show", self._person),
            ("admin", "POST", "/people/revoke", self._revoke),
            ("admin", "POST", "/people/readmit", self._readmit),
            ("admin", "POST", "/people/forget", self._forget),
        ]

    async def _list(self, request: Request) -> Response:
        typed = parameter(request, "words")
        revoked = self._frame.live.config.revoked.users

        def read(tx: Transaction) -> dict[str, Any]:
            entries = {each.key: each for each in tx.directory.search("person", typed)}
            paired = [f"{each.channel}:{each.user_id}" for each in tx.pairings.all() if each.approved_at]
            # Somebody who has been forgotten, or has not written since names are kept, is known only by their id.
            spellings = {each.casefold(): each for each in (*sorted(revoked), *paired, *entries)}
            keys = [
                *entries,
                *(key for key in spellings.values() if key not in entries and typed.casefold() in key.casefold()),
            ]
            return {"keys": keys[:SHOWN], "total": len(keys), "entries": entries, "paired": set(paired)}

        values = await self._frame.store.run(read, durable=False)
        return await self._frame.page(request, "people.html", typed=typed, revoked=revoked, **values)

    async def _person(self, request: Request) -> Response:
        channel, user_id = channel_and_id(parameter(request, "id"))
        config = self._frame.live.config
        day = today(config.timezone)

        def read(tx: Transaction) -> dict[str, Any]:
            standing = standing_of(tx, config, channel, user_id)
            latest = tx.browsing.page(Filter(channel=channel, user_id=user_id), limit=MESSAGES_SHOWN).records
            if not (
                latest or standing.is_paired or standing.is_revoked or tx.directory.get("person", channel, user_id)
            ):
                raise RefusalError(404, "Nothing is stored of that person.", "They may have been forgotten.")
            schedules = tx.schedules.of_owner(channel, user_id)
            return {
                "standing": standing,
                "latest": latest,
                "open_work": tx.browsing.open_work_of(channel, user_id),
                "schedules": [(each, tx.conversations.address(each.conversation_id or 0)) for each in schedules],
                "spent_today": tx.spending.total(day, day, channel=channel, user_id=user_id),
                "spent_this_month": tx.spending.total(day.replace(day=1), day, channel=channel, user_id=user_id),
            }

        values = await self._frame.store.run(read, durable=False)
        return await self._frame.page(request, "person.html", key=f"{channel}:{user_id}", **values)

    async def _revoke(self, request: Request) -> Response:
        """Ends their pairing and their open work. Whom an allow list covers is shut out by name as well."""
        channel, user_id = channel_and_id((await read_form(request)).get("id", ""))
        store = self._frame.store

        def unpair(tx: Transaction) -> tuple[str, bool]:
            was_paired = tx.pairings.is_paired(channel, user_id)
            said = actions.revoke_pairing(tx, request.state.admin, channel, user_id) if was_paired else ""
            return said, not was_paired or standing_of(tx, self._frame.live.config, channel, user_id).has_access

        def stop(tx: Transaction) -> str:
            tx.actions.record(request.state.admin, "Revoked access", channel=channel, user_id=user_id)
            return actions.end_work_of(tx, channel, user_id)

        said, needs_listing = await store.run(unpair)
        if needs_listing:
            await self._list_as_revoked(request, f"{channel}:{user_id}", is_revoked=True)
            said = f"{said} They can no longer use the bot. {await store.run(stop)}"
        return JSONResponse({"said": said.strip()})

    async def _readmit(self, request: Request) -> Response:
        channel, user_id = channel_and_id((await read_form(request)).get("id", ""))
        await self._list_as_revoked(request, f"{channel}:{user_id}", is_revoked=False)
        by = request.state.admin
        await self._frame.store.run(
            lambda tx: tx.actions.record(by, "Lifted a revocation", channel=channel, user_id=user_id)
        )
        return JSONResponse({"said": "The revocation is lifted."})

    async def _forget(self, request: Request) -> Response:
        channel, user_id = channel_and_id((await read_form(request)).get("id", ""))
        erased = await in_thread(forget_user, self._frame.store, channel, user_id, request.state.admin)
        said = f"They are forgotten. Messages erased: {erased.messages:,}. Hidden values erased: {erased.values:,}."
        return JSONResponse({"said": said, "go": "people"})

    async def _list_as_revoked(self, request: Request, key: str, *, is_revoked: bool) -> None:
        def change(saved: str) -> str:
            others = [
                each for each in as_list(table_in(saved, REVOKED).get("users")) if each.casefold() != key.casefold()
            ]
            users = [*others, escaped(key)] if is_revoked else others
            return with_table(saved, REVOKED, {"users": users} if users else {})

        made = await self._revoked.change(request, change)
        if (key.casefold() in self._frame.live.config.revoked.users) != is_revoked:
            raise GatehouseError(f"That has not taken effect. {self._revoked.said(made)}")
