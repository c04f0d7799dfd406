import json
import queue
import stat
import threading
from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.sdk.trace.sampling import TraceIdRatioBased

from gateway.common.errors import ConfigError
from gateway.common.keys import Keys
from gateway.config.load import load_config
from gateway.domain.events import Event, Events
from gateway.runtime.telemetry.ids import chain_of, trace_id
from gateway.runtime.telemetry.lines import JsonLines
from gateway.runtime.telemetry.otlp import endpoint
from gateway.runtime.telemetry.outlet import Outlet
from gateway.runtime.telemetry.sampling import Sampler
from gateway.runtime.telemetry.scrub import scrubbed
from gateway.runtime.telemetry.settings import TelemetrySettings

KEYS = Keys(bytes(range(64)))
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def event(number=1, **more):
    return Event(kind="tool_call", key=number, chain=number, message_id=number, parent=None, start=NOW, end=NOW, **more)


def test_events_wait_in_order_up_to_a_bound_and_the_rest_are_counted():
    events = Events(size=3)
    events.emit(lambda: 1 / 0)
    for number in range(5):
        events.emit(event, number)
    assert [each.key for each in events.take()] == [0, 1, 2]
    assert (events.take(), events.dropped) == ([], {"queue": 3})


def test_a_sink_that_hangs_loses_what_its_queue_cannot_hold_and_gets_the_rest_later():
    got = queue.Queue()
    release = threading.Event()
    dropped = Counter()
    outlet = Outlet("slow", lambda events: (got.put([each.key for each in events]), release.wait()), dropped, size=2)
    outlet.offer([event(1)])
    assert got.get(timeout=30) == [1]
    outlet.offer([event(number) for number in range(2, 7)], last=True)
    release.set()
    assert (got.get(timeout=30), dropped) == ([2, 3], {"slow": 3})


def test_only_what_is_on_the_allowlist_is_left():
    fields = {"prompt": "hello", "arguments": {"to": "amy"}, "user_id": 7, "tool": "recall", "parts": 2}
    misfits = {
        "model": "/home/amy/model",
        "gate": "a\nb",
        "agent": "a" * 200,
        "repeats": "two",
        "cost_usd": float("nan"),
    }
    left = scrubbed(event(fields=fields | misfits, error="No such file: /home/amy"))
    assert (left.fields, left.error) == ({"tool": "recall", "parts": 2}, "_OTHER")


@given(st.integers(1, 2**63 - 1))
def test_a_trace_id_leads_back_to_its_message_only_with_the_keys(chain):
    trace = trace_id(KEYS, chain)
    assert (len(trace), chain_of(KEYS, trace), chain_of(Keys(bytes(64)), trace)) == (32, chain, None)


def test_the_same_traces_are_drawn_as_by_opentelemetry():
    sampler = Sampler(KEYS, 0.25)
    theirs = TraceIdRatioBased(0.25)
    kept = [chain for chain in range(1, 1001) if sampler.kept(event(chain))]
    drawn = (theirs.should_sample(None, int(trace_id(KEYS, chain), 16), "") for chain in range(1, 1001))
    assert kept == [chain for chain, each in enumerate(drawn, 1) if each.decision.is_sampled()]
    assert 200 < len(kept) < 300


def test_the_file_is_private_rotates_and_may_be_deleted(tmp_path):
    sink = JsonLines(KEYS, file := tmp_path / "events.jsonl", max_bytes=300, backups=2)
    file.unlink()
    for number in range(1, 10):
        sink([event(number)])
    kept = {
        each.name: [json.loads(line)["message_id"] for line in each.read_text().splitlines()]
        for each in tmp_path.iterdir()
    }
    assert kept == {"events.jsonl": [9], "events.jsonl.1": [7, 8], "events.jsonl.2": [5, 6]}
    assert {stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()} == {0o600}
    with pytest.raises(ConfigError, match=r"telemetry\.file: cannot write"):
        JsonLines(KEYS, tmp_path, 300, 2)


@pytest.mark.parametrize("typed", ["/otlp", "/otlp/", "/otlp/v1/traces"])
def test_the_receiver_may_be_named_with_or_without_the_path(typed):
    assert endpoint(TelemetrySettings(otlp_url=f"https://example.com{typed}")) == "https://example.com/otlp/v1/traces"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("sample = 10", "sample"),
        ('otlp_url = "localhost:4318"', "otlp_url"),
        ('otlp_url = "https://amy:hunter2@example.com"', "put that in otlp_headers"),
        ('otlp_headers = { key = "hunter2" }', "not otlp_url"),
        ('otlp_url = "https://example.com"\notlp_headers = { key = "hunter2\\nx" }', "cannot carry"),
    ],
)
def test_a_wrong_setting_is_named_without_its_secret(tmp_path, keys, words):
    (file := tmp_path / "gatehouse.toml").write_text(f"[telemetry]\n{keys}")
    with pytest.raises(ConfigError, match=words) as raised:
        load_config(file)
    assert "hunter2" not in str(raised.value)
