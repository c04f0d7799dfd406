"""Tools that search and read the team's documents, in the collections that everyone in the chat may use."""

import logging
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from urllib.parse import quote

from pydantic import BaseModel, Field

from gates.redaction.placeholders import placeholders_in, restore
from gateway.agent.context import TurnContext
from gateway.agent.tools.audience import (
    collections_here,
    history_here,
    lies_in_a_restricted_folder,
    senders_collections,
)
from gateway.agent.tools.built_in import RefusedCallError, async_built_in
from gateway.agent.tools.tool import Tool, ToolResult, Toolset
from gateway.domain.documents import Hit
from gateway.knowledge.library import Library
from gateway.runtime.channel_supervisor import Channel
from gateway.weights.cache import WeightsError

RESULTS = 6
PASSAGES_READ = 12
SEARCH = "search_knowledge"
INSTRUCTIONS = (
    f"Use {SEARCH} for questions about the team's own rules and facts. Cite what you use by its title and place, with "
    "its link if it has one. If the documents do not answer the question, say so."
)
_ONLY_PRIVATELY = (
    "Some documents were not searched, because not everyone who can read this chat may see them. If the answer is not "
    "here, offer to answer in a direct message."
)


log = logging.getLogger(__name__)


class Search(BaseModel, str_strip_whitespace=True):
    query: str = Field(min_length=1, description="A question or keywords, in any language.")


class Reading(BaseModel):
    document: int = Field(ge=0, le=2**62)
    passage: int = Field(default=1, ge=1, le=2**30, description="Where to start.")


class DocumentTools(Toolset):
    def __init__(self, library: Library, channels: Mapping[str, Channel]) -> None:
        self._library = library
        self._channels = channels

    def tools_for(self, context: TurnContext) -> list[Tool]:
        if not (context.config.knowledge and (collections := senders_collections(context))):
            return []
        # What a restricted collection holds is not said where it may not be searched.
        shown = (each for each in collections.values() if context.address.direct or not each.is_restricted)
        about = " ".join(["Searches the team's documents.", *(each.description for each in shown)]).strip()
        more = "Reads on in a document that a search found."
        return [
            async_built_in(SEARCH, about, Search, partial(self._search, context), read_only=True, within_chat=True),
            async_built_in(
                "read_document", more, Reading, partial(self._read, context), read_only=True, within_chat=True
            ),
        ]

    def instructions_for(self, context: TurnContext, permitted: Collection[str]) -> str:
        return INSTRUCTIONS if SEARCH in permitted else ""

    async def _search(self, context: TurnContext, wanted: Search) -> ToolResult:
        names = await collections_here(history_here(self._channels, context), context)
        placeholders = list(placeholders_in(wanted.query))
        values, statuses = await self._library.store.run(
            lambda tx: (
                tx.vault.values(context.address, placeholders),
                [tx.documents.status(name, list_unreadable=False) for name in names],
            ),
            durable=False,
        )
        indexed = [each.name for each in statuses if each.indexed]
        try:
            hits = await self._library.search(restore(wanted.query, values), indexed, RESULTS)
        except WeightsError as error:
            log.error("%s", error)
            raise RefusedCallError("the search model cannot be loaded; an admin can see why in the log") from None
        hits = _still_theirs(context, hits)
        notes = [] if hits else ["Nothing was found."]
        if any(each.problem for each in statuses):
            notes.append("Some documents cannot be searched now. An admin can see why: gatehouse knowledge status")
        elif any(each.waiting or not each.changed_at for each in statuses):
            notes.append("Some documents are still being indexed, and were not searched.")
        if len(names) < len(senders_collections(context)):
            notes.append(_ONLY_PRIVATELY)
        blocks = [f"{_source(context, hit)}\n{hit.passage.table_header}{hit.passage.text.strip()}" for hit in hits]
        return _result([*notes, *blocks], hits)

    async def _read(self, context: TurnContext, wanted: Reading) -> ToolResult:
        names = await collections_here(history_here(self._channels, context), context)
        keys = [(wanted.document, wanted.passage - 1 + offset) for offset in range(PASSAGES_READ)]
        hits = await self._library.store.run(lambda tx: tx.documents.hits(keys), durable=False)
        if not hits or hits[0].document.collection not in names or not _still_theirs(context, hits):
            raise RefusedCallError("there is no such document or passage for this chat; it may have changed, so search")
        first = hits[0]
        text = first.passage.table_header + "".join(hit.passage.text for hit in hits)
        last = hits[-1].position + 1
        end = f"It goes on at passage {last + 1}." if last < first.document.passages else "This is its end."
        return _result([_source(context, first), text.strip(), f"({end})"], hits)


def _still_theirs(context: TurnContext, hits: Sequence[Hit]) -> list[Hit]:
    is_restricted = partial(lies_in_a_restricted_folder, context.config)
    return [hit for hit in hits if not is_restricted(hit.document.collection, hit.document.path)]


def _source(context: TurnContext, hit: Hit) -> str:
    document = hit.document
    lines = [
        f"Title: {document.title}",
        f"Place: {' > '.join(filter(None, [document.path, hit.passage.place]))}",
        f"(document {document.id}, passage {hit.position + 1} of {document.passages})",
    ]
    if base_url := context.config.knowledge[document.collection].base_url:
        lines.append(f"Link: {str(base_url).rstrip('/')}/{quote(document.path)}")
    return "\n".join(lines)


def _result(blocks: Sequence[str], hits: Sequence[Hit]) -> ToolResult:
    found = tuple(each for hit in hits for each in hit.passage.findings)
    return ToolResult("\n\n".join(blocks), outside_text=bool(hits), found=found)
