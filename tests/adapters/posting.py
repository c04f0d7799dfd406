"""Posts through an adapter in the way that the gateway does."""

from adapters.adapter import Outgoing


async def post_part(adapter, address, part, **details):
    return await adapter.post(Outgoing(address=address, part=part, **details))
