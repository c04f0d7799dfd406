from gateway.inbound.screener import AbandonedError, Screener
from gateway.runtime.live_config import LiveConfig
from gateway.store.database import Store
from gateway.store.inbox import InboxItem

__all__ = ["AbandonedError", "redacted"]


async def redacted(store: Store, live: LiveConfig, cause: InboxItem, text: str, *, sent: str = "") -> str:
    limit = live.config.tools.result_characters
    return (await Screener(store, live).screen("hook", text, cause, sent=sent, limit=limit)).for_model
