"""Prepared statements do just what SQLAlchemy's own execution does."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
import sqlalchemy
from sqlalchemy import select

from gateway.store.database import StoreError
from gateway.store.prepared import Items, run
from gateway.store.repository import among, given
from gateway.store.schema.messages import seen, verdicts
from tests.gateway.world import on_both_databases

ADD = verdicts.insert().returning(verdicts.c.id)
SOME = select(verdicts).where(among(verdicts.c.id), verdicts.c.gate != "100%").order_by(verdicts.c.id).limit(5)
ROWS = [
    {},
    {"digest": b"\0\xff", "direct": True, "gate_seconds": 0.25, "envelope": None, "readings": None},
    {"steps": [{"reason": "ünï ' \" %s ? :name"}], "readings": [[1, None]], "reason": "%(id)s; --", "lead_id": 7},
    {"sent_at": datetime(2030, 1, 2, 3, 4, 5, 6, timezone(timedelta(hours=9))), "started_at": None},
]


@on_both_databases
@pytest.mark.parametrize("row", ROWS)
def test_what_is_written_and_read_is_the_same_either_way(store, row):
    row = {"received_at": (moment := datetime.now(UTC)), "sent_at": moment} | row
    with store.backend.begin() as db:
        ids = [run(db, ADD, row).rows[0].id, db.scalar(ADD, row)]
        for wanted in ([], ids[:1], ids):
            usual = [each._asdict() for each in db.execute(SOME, {"_id": wanted})]
            assert [each._asdict() for each in run(db, SOME, {"_id": Items(wanted)}).rows] == usual
    assert usual[0] | {"id": 0} == usual[1] | {"id": 0}


@on_both_databases
def test_defaults_are_made_for_each_row_and_changes_are_counted(store):
    change = verdicts.update().where(*given(verdicts.c.gate))
    with store.backend.begin() as db:
        for _ in range(3):
            run(db, ADD, {"gate": "rate"})
        assert len(set(db.scalars(select(verdicts.c.received_at)))) > 1
        assert [run(db, change, {"_gate": each, "reason": "new"}).changed for each in ("rate", "size")] == [3, 0]


@on_both_databases
def test_a_refusal_is_the_stores_own_error_and_undoes_the_transaction(store):
    def add_twice():
        with store.backend.begin() as db:
            for _ in range(2):
                run(db, seen.insert(), {"digest": b"same"})

    with pytest.raises(StoreError):
        add_twice()
    with store.backend.begin() as db:
        assert not db.execute(select(seen)).all()


def test_sqlalchemy_is_the_version_whose_compiler_this_was_written_for(store):
    compiled = ADD.compile(dialect=store.backend.engine.dialect, column_keys=["gate"])
    state = compiled.construct_expanded_state({"gate": "a marker"})

    assert sqlalchemy.__version__.startswith("2.1.")
    assert "received_at" in {column.key for column in compiled.insert_prefetch}
    assert {bind.key: name for bind, name in compiled.bind_names.items()}["gate"] == "gate"
    assert state.parameters["gate"] == "a marker"
    assert {"statement", "positiontup", "processors"} <= set(dir(state))
