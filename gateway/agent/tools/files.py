"""The tools for files: querying a table, reading a long document, drawing a chart, and sending a file."""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import anyio
from pydantic import BaseModel, Field, model_validator

from adapters.files.child import Limits, run_in_child
from adapters.files.contents import FileError
from adapters.files.tables.charts import MAX_POINTS, Chart, ChartKind
from adapters.files.tables.columns import Table
from adapters.files.tables.queries import Result
from adapters.upload import OutboundFile
from gates.redaction.placeholders import Values
from gateway.agent.context import TurnContext
from gateway.agent.tools import document_parts
from gateway.agent.tools.built_in import RefusedCallError, async_built_in
from gateway.agent.tools.file_delivery import MAX_CHARACTERS, FileDelivery, FileName
from gateway.agent.tools.tool import InTransaction, Tool, ToolResult, Toolset
from gateway.domain.kept_file import FileKind, KeptFile
from gateway.outbound.files import TABLE_SUFFIXES, file_from_rows, media_type_of, restored_rows, suffix_of
from gateway.store.database import Store

SHOWN_ROWS = 200
SENT_ROWS = 500_000
QUERYING = Limits(
    queue="quick", seconds=30, megabytes=768, exceeded="the query took too much time or memory", error=FileError
)
DRAWING = Limits(queue="quick", seconds=90, megabytes=1024, exceeded="the chart took too long", error=FileError)
_QUERY = "Runs one SQLite SELECT on the attached tables. Dates are ISO text. Dividing two integers rounds down."
_READ = "Reads one part of a long attachment, or finds the passages that have some words."
_SEND = "Sends the user a file, such as .txt, .md, .csv or .xlsx (give CSV)."
_SEND_MORE = (
    " With `sql` in place of `content`, it sends all of a query's rows."
    " With neither, it sends a tool's file, or a document as NAME.txt."
)
_CHART = "Sends the user a chart of a query. Its first column gives the labels, and each other one a series."


class Query(BaseModel):
    sql: str = Field(max_length=20_000)


class Reading(BaseModel):
    document: str
    part: int = Field(default=1, ge=1)
    search: str = Field(default="", max_length=500)


class TextFile(BaseModel):
    name: FileName
    content: str = Field(max_length=MAX_CHARACTERS)


class AnyFile(BaseModel):
    name: FileName
    content: str | None = Field(default=None, max_length=MAX_CHARACTERS)
    sql: str | None = Field(default=None, max_length=20_000)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.content and self.sql:
            raise ValueError("give either content or sql")
        if self.sql and suffix_of(self.name) not in TABLE_SUFFIXES:
            raise ValueError("a query's rows are sent as .csv or .xlsx")
        return self


class Drawing(Query):
    kind: ChartKind
    title: str = Field(default="", max_length=200)


@dataclass(frozen=True)
class FileTools(Toolset):
    store: Store
    delivery: FileDelivery

    def tools_for(self, context: TurnContext) -> list[Tool]:
        def file_built_in(name: str, description: str, arguments: Any, run: Any, *, read_only: bool = False) -> Tool:
            call = partial(run, context)
            return async_built_in(name, description, arguments, call, read_only=read_only, within_chat=True)

        kinds = {each.kind for each in context.files}
        if kinds & {"table", "original", "document"}:
            tools = [file_built_in("send_file", _SEND + _SEND_MORE, AnyFile, self._send_any)]
        else:
            tools = [file_built_in("send_file", _SEND, TextFile, self._send_text)]
        if "table" in kinds:
            tools.append(file_built_in("query_table", _QUERY, Query, self._query, read_only=True))
            tools.append(file_built_in("send_chart", _CHART, Drawing, self._draw))
        if "document" in kinds:
            tools.append(file_built_in("read_attachment", _READ, Reading, self._read, read_only=True))
        return tools

    async def _query(self, context: TurnContext, query: Query) -> ToolResult:
        """The result is made of redacted rows. Screened again, its placeholders would be taken for imitations."""
        result = await self._run(context, query.sql, SHOWN_ROWS)
        text = _as_text(result, " | ")
        limit = context.config.tools.result_characters
        if result.is_cut or len(text) > limit:
            shown = text if len(text) <= limit else text[:limit].rpartition("\n")[0]
            text = f"{shown}\n… (There are more rows. Aggregate them, or use send_file for all.)"
        return ToolResult(text if result.rows else f"{text}\n(no rows)", is_redacted=True)

    async def _read(self, context: TurnContext, reading: Reading) -> ToolResult:
        text = (await self._kept(context, "document", reading.document)).text
        size = min(document_parts.PART_CHARACTERS, context.config.tools.result_characters)
        if reading.search.strip():
            return ToolResult(
                await anyio.to_thread.run_sync(document_parts.search, text, reading.search, size), is_redacted=True
            )
        return ToolResult(document_parts.part(text, reading.part, size), is_redacted=True)

    async def _send_text(self, context: TurnContext, file: TextFile) -> ToolResult | InTransaction:
        return await self.delivery.send_text(context, file.name, file.content)

    async def _send_any(self, context: TurnContext, file: AnyFile) -> ToolResult | InTransaction:
        if file.content:
            return await self.delivery.send_text(context, file.name, file.content)
        if not file.sql:
            return await self._pass_on(context, file.name)
        result = await self._run(context, file.sql, SENT_ROWS)
        if result.is_cut:
            raise RefusedCallError(f"a file may have {SENT_ROWS:,} rows")
        text = await anyio.to_thread.run_sync(_as_text, result, "\t")
        make = partial(file_from_rows, file.name, [result.columns, *result.rows])
        return await self.delivery.send(context, file.name, text, make, f" Rows: {len(result.rows):,}.")

    async def _pass_on(self, context: TurnContext, name: str) -> ToolResult | InTransaction:
        stem = name.rpartition(".")[0]
        if ("document", stem) in {(each.kind, each.name) for each in context.files}:
            return await self.delivery.send_text(context, name, (await self._kept(context, "document", stem)).text)
        original = await self._kept(context, "original", name)

        async def make(_: Values) -> OutboundFile:
            return OutboundFile(name, media_type_of(name), original.content or b"")

        return await self.delivery.send(context, name, original.text, make)

    async def _draw(self, context: TurnContext, drawing: Drawing) -> ToolResult | InTransaction:
        result = await self._run(context, drawing.sql, MAX_POINTS[drawing.kind])

        async def make(values: Values) -> OutboundFile:
            cells = [[drawing.title], result.columns, *result.rows]
            [title], columns, *rows = await anyio.to_thread.run_sync(restored_rows, cells, values)
            data = replace(result, columns=tuple(map(str, columns)), rows=rows)
            job = "adapters.files.tables.charts:draw_chart"
            chart = await run_in_child(job, Chart, DRAWING, drawing.kind, title, data)
            return OutboundFile(f"chart{chart.suffix}", media_type_of(f"chart{chart.suffix}"), chart.content)

        text = "\n".join([drawing.title, _as_text(result, "\t")])
        return await self.delivery.send(context, "chart.png", text, make)

    async def _run(self, context: TurnContext, sql: str, max_rows: int) -> Result:
        """Only the tables that the query names are loaded."""
        names = [each.name for each in context.files if each.kind == "table"]
        words = set(re.findall(r"\w+", sql.lower()))
        tables = {}
        for name in words.intersection(names):
            kept = await self._kept(context, "table", name)
            tables[name] = Table(kept.columns, kept.text, kept.text.count("\n") + 1)
        try:
            return await run_in_child(
                "adapters.files.tables.queries:run_query", Result, QUERYING, tables, sql, max_rows
            )
        except FileError as error:
            # After a summary, the model no longer sees the attachment that listed them.
            columns = [f"{name} has {', '.join(each.name for each in table.columns)}" for name, table in tables.items()]
            hint = f". {'; '.join(columns) or 'The tables are ' + ', '.join(names)}" if "no such" in str(error) else ""
            raise RefusedCallError(f"{error}{hint}") from None

    async def _kept(self, context: TurnContext, kind: FileKind, name: str) -> KeptFile:
        ids = {each.name: each.id for each in context.files if each.kind == kind}
        if name in ids and (file := await self.store.run(lambda tx: tx.files.get(ids[name]), durable=False)):
            return file
        raise RefusedCallError(f"there is no such file. The names are: {', '.join(ids) or 'none'}")


def _as_text(result: Result, separator: str) -> str:
    rows = (("" if cell is None else str(cell) for cell in row) for row in result.rows)
    return "\n".join([separator.join(result.columns), *map(separator.join, rows)])
