import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from adapters import on_demand
from adapters.on_demand import OnDemand, unload_idle


class Model:
    def __init__(self):
        self.itself = self


@pytest.fixture(autouse=True)
def apart_from_other_tests_models(monkeypatch):
    monkeypatch.setattr(on_demand, "_loaded", weakref.WeakSet())


def test_a_model_is_loaded_at_its_first_use_freed_when_idle_and_loaded_again(monkeypatch):
    loads = []
    model = OnDemand(lambda: loads.append(1) or Model())
    assert not loads

    first = weakref.ref(model.get())
    unload_idle()
    assert model.get() is first()

    monkeypatch.setattr(on_demand, "IDLE_SECONDS", 0)
    with model.in_use():
        unload_idle()
        assert model.get() is first()
    unload_idle()
    assert first() is None

    assert isinstance(model.get(), Model)
    assert len(loads) == 2


def test_threads_share_one_load_which_holds_up_no_unloading(monkeypatch):
    monkeypatch.setattr(on_demand, "IDLE_SECONDS", 0)
    loading = threading.Event()
    finish = threading.Event()

    def load():
        loading.set()
        assert finish.wait(30)
        return Model()

    model = OnDemand(load)
    with ThreadPoolExecutor(4) as pool:
        results = [pool.submit(model.get) for _ in range(4)]
        assert loading.wait(30)
        unload_idle()
        finish.set()
    assert len({each.result() for each in results}) == 1


def test_a_load_that_failed_is_tried_again():
    attempts = iter([lambda: 1 / 0, Model])
    model = OnDemand(lambda: next(attempts)())
    with pytest.raises(ZeroDivisionError):
        model.get()
    assert isinstance(model.get(), Model)
