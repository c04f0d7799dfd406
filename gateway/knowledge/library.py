"""The way in to the team's documents for tools, commands and the console. It loads nothing until it is searched."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from adapters.threads import in_thread
from gates.redaction.known import Known
from gates.sample import Sample
from gates.verdict import Candidate, Facts
from gateway.domain.documents import CollectionStatus, Hit
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store

if TYPE_CHECKING:
    from gateway.knowledge.search import DocumentSearch


@dataclass(frozen=True)
class MaskedHit:
    collection: str
    path: str
    title: str
    place: str
    text: str


class Library:
    def __init__(self, store: Store, live: LiveConfig) -> None:
        self.store = store
        self._live = live
        self._search: DocumentSearch | None = None

    async def statuses(self) -> list[CollectionStatus]:
        """Of each configured collection. The paths of unreadable files are raw."""
        names = list(self._live.config.knowledge)
        return await self.store.run(lambda tx: [tx.documents.status(name) for name in names], durable=False)

    async def search(self, query: str, collections: Sequence[str], limit: int) -> list[Hit]:
        """The best first, with raw text. It checks nobody's access. Raises `WeightsError` if there is no model."""
        if not collections:
            return []
        if self._search is None:
            loaded = await in_thread(self._load_search)
            self._search = self._search or loaded
        return await self._search.search(query, collections, limit)

    async def search_masked(self, query: str, limit: int) -> list[MaskedHit]:
        """Searches every collection for an admin, with `[hidden]` in place of each private value."""
        names = [each.name for each in await self.statuses() if each.indexed]
        hits = await self.search(query, names, limit)
        return await in_thread(lambda: [self._masked(hit) for hit in hits])

    def _masked(self, hit: Hit) -> MaskedHit:
        redaction = self._live.pipeline.redaction
        known = Known.of(hit.passage.findings)

        def masked(text: str) -> str:
            candidate = Candidate(message=Sample(text=text).message(), facts=Facts(known=known))
            return redaction.marked(candidate).masked("[hidden]") if text else ""

        document = hit.document
        text = masked(hit.passage.table_header + hit.passage.text.strip())
        return MaskedHit(document.collection, document.path, masked(document.title), masked(hit.passage.place), text)

    def _load_search(self) -> "DocumentSearch":
        from gateway.knowledge.search import DocumentSearch

        config = self._live.config
        return DocumentSearch(self.store, config.model_source(config.search.model))
