"""Sends events as spans by OTLP over HTTP, in OpenTelemetry's GenAI conventions. Imported only when configured."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExportResult
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import Link, SpanContext, SpanKind, Status, StatusCode, TraceFlags

from gateway.common.errors import GatehouseError
from gateway.common.keys import Keys
from gateway.domain.events import Event, SpanName
from gateway.runtime.telemetry.ids import span_id, trace_id
from gateway.runtime.telemetry.settings import TelemetrySettings

PATH = "/v1/traces"
_SCOPE = InstrumentationScope("gatehouse")
_SAMPLED = TraceFlags(TraceFlags.SAMPLED)
_UNSET = Status()
_KINDS = {"accepted": SpanKind.CONSUMER, "model_call": SpanKind.CLIENT, "delivery": SpanKind.PRODUCER}
_OPERATIONS = {"turn": "invoke_agent", "model_call": "chat", "tool_call": "execute_tool"}
_SUBJECTS = {"turn": "agent", "model_call": "model", "tool_call": "tool", "accepted": "channel", "delivery": "channel"}
_ATTRIBUTES = {
    "agent": "gen_ai.agent.name",
    "provider": "gen_ai.provider.name",
    "model": "gen_ai.request.model",
    "tool": "gen_ai.tool.name",
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cache_read_tokens": "gen_ai.usage.cache_read.input_tokens",
    "cache_write_tokens": "gen_ai.usage.cache_creation.input_tokens",
}
_PROVIDERS = {
    "openai-chat": "openai",
    "openai-responses": "openai",
    "google": "gcp.gemini",
    "google-cloud": "gcp.vertex_ai",
    "azure": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "mistral": "mistral_ai",
    "xai": "x_ai",
}


class Otlp:
    """Spans are made here and not by a `Tracer`: ours have their ids and times already, and no global is touched."""

    def __init__(self, keys: Keys, settings: TelemetrySettings) -> None:
        self._keys = keys
        # Not `Resource.create`, which adds whatever the environment says, and can add the command line.
        self._resource = Resource({"service.name": settings.service_name})
        self._exporter = OTLPSpanExporter(
            endpoint=endpoint(settings),
            headers={name: value.get_secret_value() for name, value in settings.otlp_headers.items()},
        )

    def __call__(self, events: Sequence[Event]) -> None:
        spans = [self._span(event, event.chain) for event in events if event.chain]
        if spans and self._exporter.export(spans) is not SpanExportResult.SUCCESS:
            raise GatehouseError("the receiver did not take them. Check telemetry.otlp_url and otlp_headers")

    def _span(self, event: Event, chain: int) -> ReadableSpan:
        operation = None if event.joined else _OPERATIONS.get(event.kind)  # the agent was invoked once, not for each
        subject = event.fields.get(_SUBJECTS.get(event.kind, ""))
        start = _nanoseconds(event.start)
        return ReadableSpan(
            name=" ".join(filter(None, [operation or event.kind, subject])),
            context=self._context(chain, event.name),
            parent=event.parent and self._context(chain, event.parent),
            resource=self._resource,
            attributes=_attributes(event, operation),
            links=[Link(self._context(event.joined, ("turn", event.joined)))] if event.joined else (),
            kind=_KINDS.get(event.kind, SpanKind.INTERNAL),
            status=Status(StatusCode.ERROR) if event.error else _UNSET,
            start_time=start,
            end_time=start + round((event.seconds or 0) * 1e9),
            instrumentation_scope=_SCOPE,
        )

    def _context(self, chain: int, name: SpanName) -> SpanContext:
        trace = int(trace_id(self._keys, chain), 16)
        span = int(span_id(self._keys, name), 16)
        return SpanContext(trace, span, is_remote=False, trace_flags=_SAMPLED)


def endpoint(settings: TelemetrySettings) -> str:
    """Vendors give their address with the signal's path, or without."""
    base, mark, query = str(settings.otlp_url).partition("?")
    return base.rstrip("/").removesuffix(PATH) + PATH + mark + query


def _attributes(event: Event, operation: str | None) -> dict[str, Any]:
    attributes = {_ATTRIBUTES.get(name, f"gatehouse.{name}"): value for name, value in event.fields.items()}
    attributes["gatehouse.message_id"] = event.message_id
    if operation:
        attributes["gen_ai.operation.name"] = operation
    if provider := _PROVIDERS.get(event.fields.get("provider", "")):
        attributes["gen_ai.provider.name"] = provider
    if event.error:
        attributes["error.type"] = event.error
    return attributes


def _nanoseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1e6) * 1000
