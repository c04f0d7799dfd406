"""A receiver of OTLP over HTTP, which reads the protocol's own protobuf."""

import asyncio
from dataclasses import dataclass

from aiohttp import web
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.platforms.loopback import LoopbackServer, changed


@dataclass
class Span:
    name: str
    trace: str
    id: str
    parent: str
    start: int
    end: int
    failed: bool
    attributes: dict
    links: list[tuple[str, str]]


def _attributes(pairs):
    def plain(value):
        found = getattr(value, value.WhichOneof("value"))
        return [plain(each) for each in found.values] if value.HasField("array_value") else found

    return {pair.key: plain(pair.value) for pair in pairs}


class Receiver(LoopbackServer):
    def __init__(self):
        self.spans = []
        self.resources = []
        self.headers = []
        self.everything = ""
        self.status = 200
        self.listening = asyncio.Event()
        """While it is clear, an export hangs."""
        self.listening.set()

    def routes(self):
        return [web.post("/v1/traces", self._export)]

    def named(self, start):
        return [span for span in self.spans if span.name.startswith(start)]

    def drawn(self, trace):
        """A line a span, indented under its parent. A span whose parent did not arrive is missing from it."""

        def below(parent, depth):
            for span in sorted(self.spans, key=lambda span: span.start):
                if (span.trace, span.parent) == (trace, parent):
                    yield "  " * depth + span.name
                    yield from below(span.id, depth + 1)

        return list(below("", 0))

    async def _export(self, http):
        self.headers.append(http.headers)
        changed()
        await self.listening.wait()
        if http.content_type != "application/x-protobuf" or self.status != 200:
            return web.Response(status=415 if self.status == 200 else self.status)
        request = ExportTraceServiceRequest.FromString(await http.read())
        self.everything += str(MessageToDict(request))
        for group in request.resource_spans:
            self.resources.append(_attributes(group.resource.attributes))
            for span in (each for scope in group.scope_spans for each in scope.spans):
                ids = (each.hex() for each in (span.trace_id, span.span_id, span.parent_span_id))
                times = span.start_time_unix_nano, span.end_time_unix_nano
                links = [(link.trace_id.hex(), link.span_id.hex()) for link in span.links]
                failed = span.status.code == span.status.STATUS_CODE_ERROR
                self.spans.append(Span(span.name, *ids, *times, failed, _attributes(span.attributes), links))
        return web.Response(content_type="application/x-protobuf")
