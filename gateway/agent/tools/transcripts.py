"""The tool that sends a long recording's transcript as a file, without the model having to write it out."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Literal

import anyio
from pydantic import BaseModel, Field

from adapters.upload import OutboundFile
from adapters.voice.timed_text import web_vtt
from gates.redaction.placeholders import Values
from gateway.agent.context import TurnContext
from gateway.agent.tools.built_in import RefusedCallError, async_built_in
from gateway.agent.tools.file_delivery import FileDelivery
from gateway.agent.tools.tool import InTransaction, Tool, ToolResult, Toolset
from gateway.outbound.restoring import restore_text
from gateway.store.database import Store

_NAME = re.compile(r"transcript(_\d+)?")
_DESCRIPTION = "Sends the user the whole transcript of a long recording, as a text file or as WebVTT subtitles."


class Wanted(BaseModel):
    format: Literal["txt", "vtt"] = "txt"
    document: str = Field(default="", description="Default: the latest.")


@dataclass(frozen=True)
class TranscriptTools(Toolset):
    store: Store
    delivery: FileDelivery

    def tools_for(self, context: TurnContext) -> list[Tool]:
        ids = {each.name: each.id for each in context.files if each.kind == "document" and _NAME.fullmatch(each.name)}
        if not ids:
            return []
        send = partial(self._send, context, ids)
        return [async_built_in("send_transcript", _DESCRIPTION, Wanted, send, read_only=False, within_chat=True)]

    async def _send(self, context: TurnContext, ids: dict[str, int], wanted: Wanted) -> ToolResult | InTransaction:
        document = wanted.document or list(ids)[-1]
        file_id = ids.get(document, 0)
        kept = await self.store.run(lambda tx: tx.files.get(file_id), durable=False)
        if kept is None:
            raise RefusedCallError(f"there is no such transcript. The names are: {', '.join(ids)}")
        name = f"{document}.{wanted.format}"

        async def make(values: Values) -> OutboundFile:
            text = await anyio.to_thread.run_sync(restore_text, kept.text, values)
            if wanted.format == "txt":
                return OutboundFile(name, "text/plain", text.encode())
            subtitles = await anyio.to_thread.run_sync(web_vtt, text)
            if "-->" not in subtitles:
                raise RefusedCallError("that document has no times")
            return OutboundFile(name, "text/vtt", subtitles.encode())

        return await self.delivery.send(context, name, kept.text, make)
