"""The MCP servers that each person signs in to for themselves, as one toolset. The SDK is imported at first need."""

import logging
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import anyio
from cachetools import LRUCache

from adapters.message import Address, Message
from adapters.threads import in_thread
from gateway.agent.context import TurnContext
from gateway.agent.mcp.descriptions import DescriptionReview, Descriptions
from gateway.agent.person import sole_person
from gateway.agent.tools.send_message import direct_address
from gateway.agent.tools.tool import InTransaction, Tool, ToolResult, Toolset
from gateway.common.repeating import every
from gateway.domain.notices import accounts as notices
from gateway.domain.outbound import OutboundMessage
from gateway.domain.tool_names import tool_name
from gateway.inbound import sign_ins
from gateway.runtime.channel_supervisor import Channel
from gateway.runtime.live_config import LiveConfig
from gateway.store.accounts import Account
from gateway.store.calls import Call
from gateway.store.database import Store, Transaction

if TYPE_CHECKING:
    from gateway.agent.mcp.connection import Answer
    from gateway.agent.mcp.own_account import OwnAccount

SIGN_IN_MINUTES = 15
LIST_AGAIN_SECONDS = 300
RETRY_SECONDS = 30
TIDY_SECONDS = 2
IDLE_SECONDS = 3600
MOST_LISTINGS = 500
_NO_DM = "Not done: a sign-in link is private. Ask the sender to make this request in a direct message."
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Listing:
    """What a server offers one account."""

    account_id: int
    tools: tuple[Tool, ...]
    good_until: float
    problem: str = ""


class PersonalServers(Toolset):
    def __init__(self, store: Store, live: LiveConfig, channels: Mapping[str, Channel], listener_url: str) -> None:
        config = live.config
        self._store = store
        self._live = live
        self._channels = channels
        self._base_url = str(config.http.public_url or listener_url).rstrip("/")
        self.settings = config.mcp.personal_servers
        self._listings: LRUCache[tuple[str, str, str], _Listing] = LRUCache(MOST_LISTINGS)

    def url(self, server: str, path: str) -> str:
        return f"{self._base_url}/accounts/{server}/{path}"

    async def open(self, account: Account) -> "OwnAccount":
        await in_thread(import_module, "gateway.agent.mcp.own_account")
        from gateway.agent.mcp.own_account import OwnAccount

        return OwnAccount(account, self.settings[account.server], self._store, self.url(account.server, "callback"))

    async def prepare(self, context: TurnContext) -> None:
        """Asks the database each time, since the person may have signed in or out through another daemon."""
        if not self.settings or (person := sole_person(context)) is None:
            return
        whose = (person.address.channel, person.sender.id)
        connected = await self._store.run(lambda tx: tx.accounts.connected(*whose), durable=False)
        for server in self.settings:
            account = connected.get(server)
            listing = self._listings.get((server, *whose))
            if account and not (
                listing and listing.account_id == account.id and listing.good_until > anyio.current_time()
            ):
                listing = await self._list(account)
            if account and listing:
                self._listings[server, *whose] = listing
            else:
                self._listings.pop((server, *whose), None)

    def tools_for(self, context: TurnContext) -> list[Tool]:
        if not self.settings or (person := sole_person(context)) is None:
            return []
        tools: list[Tool] = []
        for server in self.settings:
            listing = self._listings.get((server, person.address.channel, person.sender.id))
            tools += (
                listing.tools if listing and listing.tools else [self._sign_in_tool(server, context, person, listing)]
            )
        return tools

    async def run(self) -> None:
        """Tidies up until cancelled. With no such server, there can only be what an earlier configuration has left."""
        await every(
            TIDY_SECONDS if self.settings else IDLE_SECONDS, self._tidy_up, "Ending sign-ins and revoking tokens"
        )

    async def _tidy_up(self) -> None:
        def discarded(tx: Transaction) -> list[Account]:
            sign_ins.expire(tx)
            return tx.accounts.discarded()

        for account in await self._store.run(discarded, durable=False):
            if account.server in self.settings:
                own = await self.open(account)
                await own.revoke()
            await self._store.run(partial(_remove, account))

    async def _list(self, account: Account) -> _Listing | None:
        """None if the person has to sign in again."""
        own = await self.open(account)
        from gateway.agent.mcp.faults import needs_sign_in, worded

        server = account.server
        try:
            offer = await own.connection().list_once()
        except Exception as error:
            if needs_sign_in(error):
                await self._store.run(lambda tx: tx.accounts.discard(account))
                return None
            log.warning("MCP server %s: %s", server, problem := worded(error, server))
            return _Listing(account.id, (), anyio.current_time() + RETRY_SECONDS, problem)
        listed = own.tools(offer, partial(self._call, account))
        screened = await DescriptionReview(server, self._store, self._live).of(Descriptions(listed))
        return _Listing(account.id, tuple(screened.tools), anyio.current_time() + LIST_AGAIN_SECONDS)

    async def _call(self, account: Account, tool: str, arguments: dict[str, Any]) -> "Answer":
        answer = await (await self.open(account)).connection().call_once(tool, arguments)
        if not answer.needs_sign_in:
            return answer
        await self._store.run(lambda tx: tx.accounts.discard(account))
        return replace(answer, text=f"the sender has to sign in again, so call {tool_name(account.server, 'sign_in')}")

    def _sign_in_tool(self, server: str, context: TurnContext, person: Message, listing: _Listing | None) -> Tool:
        """A server tells its tools only to those who have signed in, so until then this one stands for them all."""

        async def sign_in(_: dict[str, Any]) -> ToolResult | InTransaction:
            if listing:
                problem = listing.problem or "it offers no tools"
                return ToolResult(
                    f"The sender is signed in to {server}, but {problem}.", failed=True, outside_text=False
                )
            private: Address | None = context.address
            if not context.address.direct:
                private = await direct_address(self._channels[context.address.channel].adapter, person.sender.id)
            if private is None:
                return ToolResult(_NO_DM, failed=True, outside_text=False)
            return InTransaction(partial(self._invite, server, context, person, private))

        return Tool(
            name=tool_name(server, "sign_in"),
            description=f"Has the sender sign in to their own account on {server}. Its tools then become available.",
            parameters={"type": "object", "properties": {}},
            source=f"mcp:{server}",
            read_only=True,
            within_chat=True,
            call=sign_in,
        )

    def _invite(
        self, server: str, context: TurnContext, person: Message, private: Address, tx: Transaction, call: Call
    ) -> None:
        """The call then waits, as rows only, until `gateway/inbound/sign_ins.py` gives it its result."""
        user_id = person.sender.id
        secret = secrets.token_hex(20)
        tx.accounts.invite(private.channel, user_id, server, call.id, secret, timedelta(minutes=SIGN_IN_MINUTES))
        link = notices.LINK(server=server, minutes=SIGN_IN_MINUTES, link=self.url(server, f"link/{secret}"))
        about = context.entries[-1].id
        tx.outbox.enqueue(OutboundMessage(tx.conversations.open(private, user_id), private, link, about=about))
        if not context.address.direct:
            sent = notices.LINK_SENT(server=server)
            tx.outbox.enqueue(OutboundMessage(call.conversation_id, context.address, sent, about=about))


def _remove(account: Account, tx: Transaction) -> None:
    tx.accounts.remove(account.id)
    tx.request_scrub()
