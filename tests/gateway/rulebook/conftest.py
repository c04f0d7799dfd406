import pytest


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr("gateway.policy.LOOK_SECONDS", 0.05)
    monkeypatch.setattr("gateway.policy.PATIENCE_SECONDS", 60)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "gatehouse.toml"
