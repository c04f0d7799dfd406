"""What an admin does with the rules or another section, in the console or on the command line."""

from dataclasses import dataclass

from adapters.threads import in_thread
from gates.pipeline import Pipeline
from gateway.common.errors import GatehouseError
from gateway.config.model import Config
from gateway.runtime.rules.draft import Draft, DraftError, draft_of
from gateway.runtime.rules.file import SectionFile
from gateway.runtime.rules.sections import RULES, Section
from gateway.runtime.rules.versions import record
from gateway.store.actions import Admin
from gateway.store.database import Store, Transaction
from gateway.store.rule_versions import KEPT, RuleVersions, Version


class EditedMeanwhileError(GatehouseError):
    def __init__(self, section: Section) -> None:
        super().__init__(
            f"The {section.noun} were changed meanwhile, so nothing was saved. Look at them, and try again."
        )


@dataclass(frozen=True)
class Rulebook:
    """The saved text is the file's. Among daemons that share a database, it is that database's current version."""

    store: Store
    config: Config
    in_force: Pipeline
    section: Section = RULES

    async def saved(self) -> str:
        if self.store.shared and (current := await self.store.run(lambda tx: self._versions(tx).current())):
            return current.text
        return (await in_thread(SectionFile, self.config.file, self.section)).text

    async def check(self, typed: str) -> Draft:
        return await self._draft(typed, await self.saved())

    async def history(self) -> list[Version]:
        return await self.store.run(lambda tx: self._versions(tx).newest_first())

    async def version(self, number: int) -> Version:
        if not (0 < number < 2**31 and (found := await self.store.run(lambda tx: self._versions(tx).get(number)))):
            raise GatehouseError(f"There is no version {number} of the {self.section.noun}. The last {KEPT} are kept.")
        return found

    async def undo_target(self, saved: str) -> Version | None:
        def find(tx: Transaction) -> Version | None:
            current = self._versions(tx).current()
            return self._versions(tx).get(current.undo_to) if current and current.text == saved else current

        return await self.store.run(find)

    async def save(self, typed: str, base: str, by: Admin) -> Version:
        """`base` is the saved text that the admin began with. If that has changed since, nothing is saved."""
        saved = await self._unchanged(base)
        return await self._commit(await self._draft(typed, saved), saved, by)

    async def restore(self, number: int, base: str, by: Admin) -> Version:
        saved = await self._unchanged(base)
        text = (await self.version(number)).text
        return await self._commit(await self._draft(text, text), saved, by)

    async def undo(self, base: str, by: Admin) -> Version:
        if not (target := await self.undo_target(saved := await self._unchanged(base))):
            raise GatehouseError("There is nothing to undo: the history has no earlier version.")
        return await self._commit(await self._draft(target.text, target.text), saved, by, target)

    def _versions(self, tx: Transaction) -> RuleVersions:
        return tx.rule_versions.of(self.section.name)

    async def _unchanged(self, base: str) -> str:
        if (saved := await self.saved()) != base:
            raise EditedMeanwhileError(self.section)
        return saved

    async def _draft(self, typed: str, accepted: str) -> Draft:
        return await in_thread(lambda: draft_of(typed, self.config, self.in_force, self.section, vouched=[accepted]))

    async def _commit(self, draft: Draft, saved: str, by: Admin, undone: Version | None = None) -> Version:
        try:
            faulty = not await self._draft(saved, saved)
        except DraftError:
            faulty = True
        return await in_thread(self._write, draft, saved, by, undone, faulty)

    def _write(self, draft: Draft, saved: str, by: Admin, undone: Version | None, faulty: bool) -> Version:
        """Not by `store.run`, which may run it again after the file has been written. The lock serialises admins."""
        with self.store.transaction() as tx:
            file = None if self.store.shared else SectionFile(self.config.file, self.section)
            current = self._versions(tx).current()
            stored = current.text if current else saved
            if (file.text if file else stored) != saved:
                raise EditedMeanwhileError(self.section)
            record(tx, self.section, saved, aside=faulty)  # an edit by hand that no daemon has recorded
            made = record(tx, self.section, draft.text, by, undone=undone)
            if file and draft.text != saved:
                file.write(draft.text)
        return made
