"""What a remote agent has said of a task, and how that passes the gates."""

import uuid
from dataclasses import dataclass, replace
from functools import partial

import anyio

from adapters.message import Sender
from gates.verdict import Facts, Hold
from gateway.agent.tools.results import AbandonedError
from gateway.common.clock import now
from gateway.inbound.screening import screen
from gateway.runtime.admin_alerts import alert_admins
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store, Transaction
from gateway.store.inbox import InboxItem


class RemoteError(Exception):
    """Its text goes on from "The remote agent NAME", and holds nothing that the agent sent."""

    def __init__(self, what: str, *, retryable: bool = False, repeatable: bool = False) -> None:
        """`repeatable`: the request is known not to have been taken."""
        super().__init__(what)
        self.retryable, self.repeatable = retryable, repeatable


@dataclass(frozen=True)
class Report:
    state: str
    """The protocol's, in lower case."""
    text: str
    """Raw, and from outside."""
    task_id: str = ""
    context_id: str = ""
    stamp: tuple[str, str] = ("", "")
    """The time of its status, and the id of that status's message."""

    def is_outcome(self, answered: tuple[str, str]) -> bool:
        """For a moment after its question has been `answered`, a task may still show it, with or without its text."""
        if self.state == "input_required":
            return not (any(answered) and self.stamp in (answered, (answered[0], "")))
        return self.state not in ("submitted", "working", "unspecified")


async def admitted(store: Store, live: LiveConfig, cause: InboxItem, agent: str, text: str) -> str:
    """The redacted text, whose placeholders must all be ours. Raises `RemoteError` if the gates stop it.

    Its verdict is filed under the person whom it answers, to be erased with them, but it does not have their roles.
    """
    address, person, config = cause.original.address, cause.original.sender, live.config
    message = replace(cause.original, key=str(uuid.uuid4()), text=text, sent_at=now(), voice=False)
    message = replace(message, attachments=(), quotes=(), sender=Sender(id=f"agent:{agent}", external=True))
    facts = Facts(ours=True, known=await store.run(lambda tx: tx.vault.known(address)))
    screened = await anyio.to_thread.run_sync(screen, live.pipeline, message, facts, "content")
    screened, stop = replace(screened, original=replace(message, sender=person)), screened.stop
    verdict = "held" if isinstance(stop, Hold) else "dropped"

    def record(tx: Transaction) -> str | None:
        if not tx.inbox.has_all([cause.id]):
            raise AbandonedError
        envelope = tx.vault.numbered(address, partial(screened.envelope, quote_limit=0), keep=stop is None)
        envelope = envelope and replace(envelope, origin="remote", by=agent)
        verdict_id = tx.verdicts.add(screened.original, screened.decision, envelope, origin="remote")
        if envelope and not stop:
            tx.inbox.close([verdict_id], "answered")
            return envelope.message.text
        tx.inbox.close([verdict_id], "dropped")
        alert_admins(tx, config, f"An answer of the agent {agent} was {verdict}. See: gatehouse explain {verdict_id}")
        return None

    if (redacted := await store.run(record)) is None:
        raise RemoteError(f"answered, but its answer was {verdict} at the gates. The admins have been told")
    return redacted
