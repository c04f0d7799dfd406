"""The chat, tools and remote agents that a case meets in place of the real ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

import anyio

from adapters.adapter import Adapter, ApprovalRequest, Capabilities, Delivered, Host
from adapters.markup.document import Document
from adapters.message import Address, Attachment
from adapters.upload import OutboundFile
from gates.redaction.entities import BUILT_IN
from gates.redaction.placeholders import defuse
from gateway.agent.context import TurnContext
from gateway.agent.remote.report import RemoteError, Report
from gateway.agent.remote.runner import RemoteAgents
from gateway.agent.tools.tool import Tool, ToolResult, Toolset
from gateway.domain.notices.remote_agents import NOT_IN_THE_CASE
from gateway.evals.script import Script, ToolAnswer


class FakeChat(Adapter):
    """A chat that keeps what it is sent, except approval requests."""

    capabilities = Capabilities(text_limit=10**7, upload_limit=50_000_000)

    def __init__(self) -> None:
        self.shown: list[str] = []

    async def run(self, host: Host, since: datetime) -> None:
        host.set_connected(True)
        await anyio.sleep_forever()

    async def send(self, address: Address, part: Document, *, key: str, repeat: bool) -> Delivered:
        self.shown.append(self.render(part))
        return Delivered(key)

    async def ask(
        self, address: Address, part: Document, request: ApprovalRequest, *, key: str, repeat: bool
    ) -> Delivered:
        return Delivered(key)

    async def upload(self, address: Address, file: OutboundFile, *, key: str, repeat: bool) -> Delivered:
        self.shown.append(f"[file: {file.name}]")
        return Delivered(key)

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        return await anyio.Path(attachment.reference["path"]).read_bytes()


class FakeTools(Toolset):
    """The servers' tools, of which only those that only read are ever run, and the case's own."""

    def __init__(self, real: Sequence[Tool], script: Script) -> None:
        self.unanswered: list[str] = []
        self._answers = script.tools
        self._made = Counter[str]()
        tools = {name: self._described(name, answer) for name, answer in script.tools.items()}
        for tool in real:
            is_real = tool.read_only and tool.name not in script.tools
            tools[tool.name] = tool if is_real else replace(tool, call=partial(self._answer, tool.name))
        self._tools = tuple(tools[name] for name in sorted(tools))

    def tools_for(self, context: TurnContext) -> Sequence[Tool]:
        return self._tools

    def _described(self, name: str, answer: ToolAnswer) -> Tool:
        return Tool(
            name=name,
            description=answer.description,
            parameters=answer.parameters,
            source=f"mcp:{name.split('__')[1]}",
            read_only=answer.read_only,
            call=partial(self._answer, name),
        )

    async def _answer(self, name: str, _: dict[str, Any]) -> ToolResult:
        if (answer := self._answers.get(name)) is None:
            self.unanswered.append(name)
            return ToolResult("The call was not made.", failed=True)
        self._made[name] += 1
        return ToolResult((answer.results[: self._made[name]] or (answer.result,))[-1], failed=answer.failed)


class FakeRemoteAgents(RemoteAgents):
    """What a case gives as a remote agent's answer passes the gates as a real one would."""

    def __init__(self, script: Script) -> None:
        self._answers = script.agents

    async def ask(self, context: TurnContext, work: str) -> Report:
        if context.name not in self._answers:
            raise RemoteError(NOT_IN_THE_CASE())
        types = BUILT_IN | context.config.gates.redact.types
        return Report("completed", defuse(self._answers[context.name], types))
