import pytest


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr("gateway.runtime.config_watcher.POLL_SECONDS", 0.05)
    monkeypatch.setattr("gateway.runtime.config_watcher.CATCH_UP_SECONDS", 60)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "gatehouse.toml"
