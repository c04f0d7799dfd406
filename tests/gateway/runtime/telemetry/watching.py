"""Every sink, and reading what each has got."""

import json

from prometheus_client.parser import text_string_to_metric_families

from tests.gateway.world import ADMIN_TOKEN, table

PRICE = '[prices."openai-chat:fake"]\ninput = 3\noutput = 15\n'
COST = (100 * 3 + 10 * 15) / 1e6
"""Of each request to the fake."""


def every_sink(receiver, **keys):
    sinks = {"log": True, "file": "events/all.jsonl", "otlp_url": receiver.url}
    return table("telemetry", sinks | {"flush_seconds": 0.05} | keys)


def lines(world):
    return [json.loads(line) for line in (world.folder / "events/all.jsonl").read_text().splitlines()]


async def scrape(world):
    async with world.http.get("/metrics", headers={"Authorization": f"Bearer {ADMIN_TOKEN}"}) as response:
        assert (response.status, response.content_type) == (200, "text/plain")
        return await response.text()


def value(text, name, **labels):
    """The sum of the series that have these labels. There must be one."""
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    found = [
        each.value for each in samples if each.name == f"gatehouse_{name}" and labels.items() <= each.labels.items()
    ]
    assert found, f"no {name} with {labels}"
    return sum(found)
