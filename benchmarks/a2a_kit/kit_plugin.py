"""A pytest plugin for the test kit's own environment. Both servers get the same treatment.

The kit cannot sign in, sends one message id in many tests, picks a scenario by an id that no model sees, names a
public push URL, and listens on every interface. Its assertions are left alone.
"""

import itertools
import json
import os
from http.server import HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import grpc
import httpx
from tck.transport.grpc_client import GrpcClient
from tck.transport.http_json_client import HttpJsonClient
from tck.transport.jsonrpc_client import JsonRpcClient
from tck.webhook import server as webhook

BEARER = f"Bearer {os.environ['KIT_KEY']}"
HOOK = os.environ["KIT_HOOK"]
numbers = itertools.count()
results = {}


class SignIn(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor):
    def intercept_unary_unary(self, continuation, details, request):
        return continuation(details._replace(metadata=[*(details.metadata or ()), ("authorization", BEARER)]), request)

    intercept_unary_stream = intercept_unary_unary


def signed_in(send):
    def sending(self, request, **more):
        request.headers["Authorization"] = BEARER
        return send(self, request, **more)

    return sending


def with_scenario(send):
    def sending(self, message, **more):
        if given := message.get("messageId"):
            message = message | {"messageId": f"{given}-{next(numbers)}"}
            if parts := message.get("parts"):
                message["parts"] = [*parts, {"text": f"scenario: {given.rpartition('-')[0]}"}]
        return send(self, message, **more)

    return sending


def with_our_hook(create):
    def creating(self, task_id, config, **more):
        config["url"] = HOOK if config["url"] == HOOK else os.environ["KIT_SINK"]
        return create(self, task_id, config, **more)

    return creating


def pytest_configure():
    plain_channel = grpc.insecure_channel
    grpc.insecure_channel = lambda target: grpc.intercept_channel(plain_channel(target), SignIn())
    httpx.Client.send = signed_in(httpx.Client.send)
    webhook.HTTPServer = lambda _, handler: HTTPServer(("127.0.0.1", urlsplit(HOOK).port), handler)
    for client in (GrpcClient, HttpJsonClient, JsonRpcClient):
        client.send_message = with_scenario(client.send_message)
        client.send_streaming_message = with_scenario(client.send_streaming_message)
        client.create_push_notification_config = with_our_hook(client.create_push_notification_config)


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        outcome = "xfailed" if hasattr(report, "wasxfail") else report.outcome
        why = getattr(getattr(report.longrepr, "reprcrash", None), "message", str(report.longrepr))
        results[report.nodeid] = {"outcome": outcome, "must": "must" in report.keywords, "why": why}


def pytest_sessionfinish():
    Path(os.environ["KIT_RESULTS"]).write_text(json.dumps(results))
