import pytest

from tests.gateway.config.project import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    with Project(tmp_path, monkeypatch) as project:
        yield project
