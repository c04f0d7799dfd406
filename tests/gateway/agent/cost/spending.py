"""Reads what a running daemon has spent."""

from tests.platforms.platform import AMY

# The fake model reads 100 tokens and writes 10 in each request, which at these prices is 10 cents.
PRICE = '[prices."openai-chat:fake"]\ninput = 500\noutput = 5000\n'
DIME = 100_000_000


def requests_of(world):
    ids = sorted(record.id for record in world.records())
    with world.store.transaction() as tx:
        return [each for message_id in ids for each in tx.spending.of_turn(message_id)]


def costs(world, *by):
    with world.store.transaction() as tx:
        return {" ".join(key): total.cost for key, total in tx.spending.report(by).items()}


async def answer_to(world, platform, text, person=AMY, **where):
    """The last thing that is said once everything has settled."""
    count = len(world.records())
    said = await platform.say(person, text, **where)
    await world.taken_in(count + 1)
    await world.settled()
    return platform.texts(said)[-1]
