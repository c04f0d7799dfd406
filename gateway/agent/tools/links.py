"""The tool that reads a link."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from adapters.files.child import Limits, run_in_child
from adapters.files.kinds import kind_of
from adapters.files.read import UnreadableFileError, extract_text
from gateway.agent.context import TurnContext
from gateway.agent.tools.built_in import RefusedCallError, async_built_in
from gateway.agent.tools.tool import Tool, ToolResult, Toolset
from gateway.knowledge.settings import LinkSettings

if TYPE_CHECKING:
    from gateway.knowledge.links import Fetched

MAX_CHARACTERS = 3_000_000
_PARSING = Limits(queue="reading", seconds=60, megabytes=2048)
_SUFFIXES = {"text/html": ".html", "application/xhtml+xml": ".html", "text/csv": ".csv"}


class Link(BaseModel, str_strip_whitespace=True):
    url: str = Field(min_length=1, max_length=8000)


class LinkTools(Toolset):
    def tools_for(self, context: TurnContext) -> list[Tool]:
        if not (settings := context.config.links).enabled:
            return []
        description = "Reads a web page or a document. Give its link exactly as it was written."
        tool = async_built_in(
            "read_link", description, Link, partial(_read, settings), read_only=True, within_chat=False
        )
        return [replace(tool, opens_links=True)]


async def _read(settings: LinkSettings, link: Link) -> ToolResult:
    from gateway.knowledge.links import LinkError, fetch

    try:
        text = await _text_of(await fetch(link.url, settings))
    except (LinkError, UnreadableFileError) as error:
        raise RefusedCallError(f"the link was not read, because {error}") from None
    return ToolResult(text)


async def _text_of(page: "Fetched") -> str:
    name = page.url.name + _SUFFIXES.get(page.media_type, "")
    if kind_of(page.content, name) != "html":
        return (await extract_text(page.content, max_characters=MAX_CHARACTERS, name=name)).text
    job = "gateway.knowledge.pages:main_text"
    if not (text := await run_in_child(job, str, _PARSING, page.content, page.charset, str(page.url))):
        raise UnreadableFileError("the page has no text of its own, as when scripts build it")
    return text
