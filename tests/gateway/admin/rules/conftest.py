import pytest


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr("gateway.runtime.live_config.LOOK_SECONDS", 0.05)
    monkeypatch.setattr("gateway.runtime.live_config.PATIENCE_SECONDS", 60)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "gatehouse.toml"
