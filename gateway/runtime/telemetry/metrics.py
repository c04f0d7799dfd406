"""What `/metrics` shows. It counts every event, sampled or not, since this process started."""

from collections.abc import Collection, Iterator, Mapping

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, generate_latest
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from gateway.domain.events import Event
from gateway.domain.usage import TOKENS

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)
COUNTED = {
    "accepted": ("messages", "Messages that were taken in, whatever the gates made of them.", ("channel", "origin")),
    "verdict": ("verdicts", "Verdicts. A message with files, or an edit, has a second.", ("channel", "action", "gate")),
    "transcription": ("transcriptions", "Recordings that were listened to.", ("error",)),
    "turn": ("turns", "Turns that have ended.", ("channel", "agent", "outcome")),
    "model_call": ("model_calls", "Requests to a model.", ("model", "agent", "error")),
    "tool_call": ("tool_calls", "Tool calls that have ended.", ("tool", "outcome")),
    "approval": ("approvals", "Requests for approval that have ended.", ("tool", "outcome")),
    "handoff": ("handoffs", "Handoffs, escalations and subtasks.", ("intent", "agent", "to_agent")),
    "delivery": ("deliveries", "Replies that were sent or given up on, and failed tries.", ("channel", "outcome")),
}


class Metrics(Collector):
    def __init__(self, channels: Collection[str], dropped: Mapping[str, int]) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        self._dropped = dropped
        self._counts = {kind: self._counter(*about) for kind, about in COUNTED.items()}
        self._cost = self._counter("cost_usd", "What model calls have cost, without the unpriced ones.")
        self._model_cost = self._counter("model_cost_usd", "The same, by model and agent.", ("model", "agent"))
        self._unpriced = self._counter("unpriced_model_calls", "Calls whose cost is not known.", ("model",))
        self._tokens = self._counter("tokens", "Tokens. Input includes the cached ones.", ("model", "type"))
        self._seconds = Histogram(
            "gatehouse_step_seconds", "How long steps took.", ("step",), registry=self._registry, buckets=_SECONDS
        )
        self._registry.register(self)
        for channel in channels:
            self._counts["accepted"].labels(channel, "person")

    def observe(self, event: Event) -> None:
        if event.joined:  # that turn is counted once, under its first message
            return
        fields = {"error": event.error, **event.fields}
        self._counts[event.kind].labels(*(fields.get(label, "") for label in COUNTED[event.kind][2])).inc()
        if event.kind not in ("accepted", "handoff") and fields.get("outcome") != "retrying":
            self._seconds.labels(event.kind).observe(event.seconds or 0)
        if event.kind == "model_call":
            self._spend(event)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[CounterMetricFamily]:
        about = "Events that were lost, in the queue or on their way to a sink."
        family = CounterMetricFamily("gatehouse_events_dropped", about, labels=["where"])
        for where, count in {"queue": 0, **self._dropped}.items():
            family.add_metric([where], count)
        yield family

    def _spend(self, call: Event) -> None:
        model = call.fields.get("model", "")
        for name in TOKENS:
            self._tokens.labels(model, name.removesuffix("_tokens")).inc(call.fields.get(name, 0))
        if (cost := call.fields.get("cost_usd")) is None:
            self._unpriced.labels(model).inc()
        else:
            self._cost.inc(cost)
            self._model_cost.labels(model, call.fields.get("agent", "")).inc(cost)

    def _counter(self, name: str, about: str, labels: tuple[str, ...] = ()) -> Counter:
        return Counter(f"gatehouse_{name}", about, labels, registry=self._registry)
