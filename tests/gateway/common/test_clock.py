import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from pydantic import SecretStr
from sqlalchemy import literal, select

from gateway.common import clock
from gateway.store.database import Store
from gateway.store.repository import is_due
from gateway.store.schema.columns import Moment


@pytest.mark.parametrize(("seconds", "left"), [(-1, 0), (60, 60), (300, 300), (2 * 3600, 0), (100 * 86_400, 0)])
def test_a_stored_wait_is_never_longer_than_it_could_have_been_set(store, seconds, left):
    moment = clock.now() + timedelta(seconds=seconds)

    assert clock.seconds_until(moment, longest=300) == pytest.approx(left, abs=5)
    with store.backend.connect() as db:
        assert db.scalar(select(is_due(literal(moment, Moment), longest=300))) == (left == 0)


def test_on_postgresql_the_time_is_the_servers_whatever_this_machine_says(tmp_path, postgres, monkeypatch):
    class Ahead(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(hours=2)

    def hours_ahead():
        return round((clock.now() - datetime.now(UTC)) / timedelta(hours=1), 2)

    monkeypatch.setattr(clock, "datetime", Ahead)
    with Store(tmp_path, SecretStr(postgres)):
        assert hours_ahead() == 0
    assert hours_ahead() == 2


def test_no_other_module_of_the_gateway_reads_the_systems_clock():
    reads_it = re.compile(r"\b(datetime\.(now|utcnow)|date\.today|time\.time)\(")
    files = Path(clock.__file__).parents[1].rglob("*.py")
    assert [each.name for each in files if reads_it.search(each.read_text())] == ["clock.py"]
