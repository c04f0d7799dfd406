"""A pytest plugin that records each call that reaches the fakes of Discord, LINE and Twilio, with their answers."""

import json
from dataclasses import dataclass

import pytest
from aiohttp import web

from tests.platforms.discord import Discord
from tests.platforms.line import Line
from tests.platforms.sms import Sms


@dataclass
class Call:
    platform: str
    method: str
    path: str
    query: dict
    headers: dict
    """With names in lower case."""
    media_type: str
    body: object
    answer: object = None
    """The JSON of a successful answer."""


class Recorder:
    def __init__(self):
        self.calls = []

    @pytest.fixture(autouse=True)
    def recorded_fakes(self, monkeypatch):
        for fake in (Discord, Line, Sms):
            monkeypatch.setattr(fake, "routes", self._recorded_routes(fake.routes))

    def _recorded_routes(self, routes):
        return lambda fake: [
            web.route(each.method, each.path, self._recorded(fake.name, each.handler)) for each in routes(fake)
        ]

    def _recorded(self, platform, handler):
        async def handle(request):
            headers = {name.lower(): value for name, value in request.headers.items()}
            body = await body_of(request)
            call = Call(
                platform, request.method, request.path, dict(request.query), headers, request.content_type, body
            )
            self.calls.append(call)
            response = await handler(request)
            if response.status < 300 and response.content_type == "application/json":
                call.answer = json.loads(response.body)
            return response

        return handle


async def body_of(request):
    """aiohttp keeps what it has read, so the fake can read it again."""
    if not request.body_exists:
        return None
    if request.content_type == "application/json":
        return await request.json()
    form = {name: value if isinstance(value, str) else "a file" for name, value in (await request.post()).items()}
    # Discord's schema describes the keys of this field as if they stood beside the files.
    return json.loads(form.pop("payload_json", "{}")) | form
